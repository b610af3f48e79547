# Set TEXT_AUDITOR, MODEL_VERSION, the target's token and TORCH_CPU_INDEX as CI/CD variables. The
# last is the --index-url that https://pytorch.org/get-started/locally/ gives for Linux and CPU.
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
    # The default torch for Linux would bring several GB of CUDA libraries.
    - pip install torch --index-url "${TORCH_CPU_INDEX:?}"
    - pip install "git+$TEXT_AUDITOR"
    - >-
      audit --target staging --target-version "$MODEL_VERSION" --dataset data/test.csv
      --budget 5000 --max-flip-rate 0.25 --min-accuracy 0.85
  artifacts:
    when: always
    paths: [audit-report] # index.html and report.json quote your data.
    reports:
      junit: audit-report/junit.xml
