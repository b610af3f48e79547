"""The audit's own language models, as the Hugging Face hub names them."""

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
GPT2 = "openai-community/gpt2"
ENTAILMENT = "MoritzLaurer/deberta-v3-xsmall-zeroshot-v1.1-all-33"
MASKED = "distilbert/distilbert-base-uncased"
