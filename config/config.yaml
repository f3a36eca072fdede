# Shipped studies by name, or study files by path. README.md explains every key.
studies: [fraud, sales]

# Fingerprints of the published settings. A study that no longer matches has no claims to check.
published:
  fraud: "b8a068672c12"
  sales: "ca47797189ee"
