"""Reading CSV and TSV files: every row, or an error that names the file and the line."""
