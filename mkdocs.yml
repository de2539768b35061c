site_name: spn-forensics
site_description: PRNU camera identification, forgery localization and perceptual hashes
use_directory_urls: false  # The site then opens from a folder, without a server.

theme:
  name: readthedocs
  highlightjs: false  # It would be fetched from the network. Pygments colours the code instead.
extra_css: [site.css]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight:
      noclasses: true
  - pymdownx.superfences
  - toc:
      permalink: true

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            members: false  # A page lists the methods and properties that are public.
            merge_init_into_class: true
            docstring_options: {returns_named_value: false, returns_multiple_items: false}
            separate_signature: true
            line_length: 88
            show_bases: false
            show_root_heading: true
            show_source: false

nav:
  - Start: index.md
  - glossary.md
  - Examiners:
      - examiners-guide.md
      - enrolment.md
      - identification.md
      - comparison.md
      - verdicts.md
      - shared-patterns.md
      - video.md
      - localization.md
      - clustering.md
      - hashing.md
      - reports.md
      - batches.md
      - files.md
  - Researchers:
      - research.md
      - datasets.md
      - protocols.md
      - casework.md
      - sweeps.md
      - devices.md
      - extending.md
  - Python API:
      - api/index.md
      - api/cameras.md
      - api/questions.md
      - api/signatures.md
      - api/batches.md
      - api/plugins.md
  - Methods:
      - camera-methods.md
      - search.md
      - hashing-methods.md
      - model-card.md
  - Measurements:
      - camera-results.md
      - hashing-results.md
      - benchmarks.md
  - Maintainers:
      - architecture.md
      - camera-format.md
      - hashing-format.md
