"""The machinery that the learners share: trees, split searches, growth, bins and losses."""
