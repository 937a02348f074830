"""Crawling, demonstration and import: the ways to a site map."""
