"""Each module here is one page of the dashboard. Its name is the page's path in a link."""
