# Shipped studies by name, or study files by path. README.md explains every key.
studies: [fraud, sales]

# Fingerprints of the published settings. A study that no longer matches has no claims to check.
published:
  fraud: "eb0c28e32a55"
  sales: "7726dd4d9a3b"
