# Set TEXT_AUDITOR, MODEL_VERSION and the target's token as CI/CD variables.
audit:
  image: python:3.12
  resource_group: audit # One run at a time, so that each starts from the last one's ledger.
  variables:
    AUDIT_STATE_DIR: .audit/state
    HF_HOME: .audit/models
  cache:
    key: audit
    paths: [.audit]
    when: always
  script:
    - pip install "git+$TEXT_AUDITOR"
    - >-
      audit --target staging --target-version "$MODEL_VERSION" --dataset data/test.csv
      --budget 5000 --max-flip-rate 0.25 --min-accuracy 0.85
  artifacts:
    when: always
    paths: [audit-report] # index.html and report.json quote your data.
    reports:
      junit: audit-report/junit.xml
