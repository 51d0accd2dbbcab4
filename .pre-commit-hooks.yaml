# pre-commit tells a hook nothing of deleted files, so these check the whole site on every commit.
- id: cvsconf
  name: cvsconf
  description: Check every CVS config in the repository. Builds cvsconf first.
  entry: dev run validate .
  language: script
  pass_filenames: false
  always_run: true

- id: cvsconf-system
  name: cvsconf
  description: The same check, with the cvsconf that is installed.
  entry: cvsconf validate .
  language: system
  pass_filenames: false
  always_run: true
