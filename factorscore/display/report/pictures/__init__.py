"""Where each thing lies in the page's pictures. The templates draw them as SVG."""
