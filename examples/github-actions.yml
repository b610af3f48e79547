# Set the variables TEXT_AUDITOR, MODEL_VERSION and TORCH_CPU_INDEX. The last is the --index-url
# that https://pytorch.org/get-started/locally/ gives for Linux and CPU.
name: Audit the classifier
on: [pull_request]
permissions:
  contents: read
# One run of a pull request at a time, so that each starts from the last one's ledger.
concurrency: audit-${{ github.ref }}
jobs:
  audit:
    runs-on: ubuntu-latest
    env:
      AUDIT_STATE_DIR: .audit/state
      HF_HOME: .audit/models
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: actions/cache/restore@v4
        with:
          path: .audit
          key: audit-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: audit-
      # The default torch for Linux would bring several GB of CUDA libraries.
      - run: pip install torch --index-url "${TORCH_CPU_INDEX:?}"
        env:
          TORCH_CPU_INDEX: ${{ vars.TORCH_CPU_INDEX }}
      - run: pip install "git+$TEXT_AUDITOR"
        env:
          TEXT_AUDITOR: ${{ vars.TEXT_AUDITOR }}
      - run: >-
          audit --target staging --target-version "$MODEL_VERSION" --dataset data/test.csv
          --budget 5000 --max-flip-rate 0.25 --min-accuracy 0.85
        env:
          MODEL_VERSION: ${{ vars.MODEL_VERSION }}
          MODEL_TOKEN: ${{ secrets.MODEL_TOKEN }} # Read by [targets.staging] in audit.toml.
      - if: always()
        uses: actions/cache/save@v4
        with:
          path: .audit
          key: audit-${{ github.run_id }}-${{ github.run_attempt }}
      - if: always() && hashFiles('audit-report/summary.md') != ''
        run: cat audit-report/summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: audit-report
          path: audit-report # index.html and report.json quote your data.
