"""The tree engine. Its folders import in this order: runtime, core, exact, histogram, symmetric."""
