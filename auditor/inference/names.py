"""The audit's own language models, as the Hugging Face hub names them."""

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
GPT2 = "openai-community/gpt2"
MASKED = "distilbert/distilbert-base-uncased"

REVISIONS = {
    ENCODER: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    MULTILINGUAL_ENCODER: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    GPT2: "607a30d783dfa663caf39e06633721c8d4cfcd7e",
    MASKED: "12040accade4e8a0f71eabdb258fecc2e7e948be",
}
"""The commits that are loaded, so that a change on the hub changes no audit."""
