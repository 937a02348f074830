"""The console: pages and a JSON API in front of the calls that the commands make."""
