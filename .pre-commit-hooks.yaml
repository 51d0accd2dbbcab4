# Serial, because two builds must not share a folder, and a config and its threshold file are checked once together.
- id: cvsconf
  name: cvsconf
  description: Check changed CVS training configs, and those that use a changed threshold file. Builds cvsconf first.
  entry: dev run validate --changed
  language: script
  types: [json]
  require_serial: true

- id: cvsconf-system
  name: cvsconf
  description: The same check, with the cvsconf that is installed.
  entry: cvsconf validate --changed
  language: system
  types: [json]
  require_serial: true
