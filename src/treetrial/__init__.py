"""treetrial puts tree models on trial."""
