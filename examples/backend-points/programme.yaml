kind: scheme
name: "4321"
reference: POINTS
overdraft: false
---
kind: connection
name: exchange
description: A folder inside Feedport's home folder.
transport:
  type: folder
  path: exchange
