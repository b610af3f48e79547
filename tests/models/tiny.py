"""Small classifiers with random weights, saved as a user's own would be."""

import string

import torch
import transformers

PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "good", "bad", "film", "the"]
PIECES += [*string.ascii_lowercase, *string.punctuation]
PIECES += [f"##{letter}" for letter in string.ascii_lowercase]
SIZE = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
KINDS = {
    "albert": {"embedding_size": 32, "intermediate_size": 128},
    "bert": {"intermediate_size": 128},
    "deberta-v2": {"intermediate_size": 128, "pooler_hidden_size": 64, "relative_attention": True},
    "distilbert": {"hidden_dim": 128},
    "electra": {"embedding_size": 32, "intermediate_size": 128},
    "gpt2": {"pad_token_id": None},
    "roberta": {"intermediate_size": 128},
}
ENDS = {"eos_token_id": PIECES.index("[SEP]"), "decoder_start_token_id": PIECES.index("[SEP]")}
ENCODER_DECODERS = {
    "bart": {"decoder_layers": 1, "encoder_ffn_dim": 64, "decoder_ffn_dim": 64, **ENDS},
    "t5": {"num_decoder_layers": 1, "d_ff": 64, **ENDS},
}
POSITIONS = 64
TEXTS = ["good film", "the bad film!", "bad", "a good one", "xyz", "the film, the film", "bad film"]


def save(folder, kind="bert", *, seed=0, head="AutoModelForSequenceClassification", **config):
    own = (KINDS | ENCODER_DECODERS)[kind]
    settings = {"pad_token_id": 0, "initializer_range": 0.1, **SIZE, **own, **config}
    torch.manual_seed(seed)
    made = transformers.AutoConfig.for_model(
        kind, vocab_size=len(PIECES), max_position_embeddings=POSITIONS, **settings
    )
    getattr(transformers, head).from_config(made).save_pretrained(folder)
    inputs = ["input_ids", "attention_mask"] + ["token_type_ids"] * (kind == "bert")
    vocab = {piece: index for index, piece in enumerate(PIECES)}
    transformers.BertTokenizer(vocab=vocab, model_input_names=inputs).save_pretrained(folder)
    return str(folder)


def logits(folder, *texts, **options):
    """What transformers itself gives for one text or one pair."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
    with torch.no_grad():
        return model(**tokenizer(*texts, return_tensors="pt", **options)).logits[0]
