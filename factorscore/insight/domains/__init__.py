"""Domains: groups of programs and their data that could each become a service."""

from factorscore.insight.domains.finding import Domains, find_domains
from factorscore.insight.domains.pins import Pins

__all__ = ["Domains", "Pins", "find_domains"]
