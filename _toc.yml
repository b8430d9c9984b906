format: jb-book
root: book/index
parts:
  - caption: Reading disagreement
    numbered: 1
    chapters:
      - file: book/loading
      - file: book/distributions
      - file: book/why
      - file: book/disagreement
      - file: book/significance
      - file: book/who
      - file: book/panels
  - caption: Labels and models
    numbered: 1
    chapters:
      - file: book/aggregation
      - file: book/audit
      - file: book/acting
      - file: book/judges
  - caption: Your own ratings
    numbered: 1
    chapters:
      - file: book/severity
      - file: book/own_study
  - caption: Your own chatbot
    numbered: 1
    chapters:
      - file: book/probing
      - file: book/many_turns
      - file: book/release
  - caption: For teachers
    chapters:
      - file: book/instructors
      - file: book/assignments
      - file: book/class_activity
  - caption: Reference
    chapters:
      - file: book/ledger
      - file: book/glossary
      - file: book/bibliography
      - file: book/formulas
      - file: book/api
  - caption: Manual
    chapters:
      - file: docs/auditing
      - file: docs/judges
      - file: docs/reading-ratings
      - file: docs/reporting
      - file: docs/viewpoints
      - file: docs/rating-sheets
      - file: docs/probes
      - file: docs/data
      - file: docs/methods
      - file: docs/performance
      - file: docs/publishing
      - file: docs/writing-a-chapter
      - file: docs/development
