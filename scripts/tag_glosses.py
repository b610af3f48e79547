"""Tag WordNet's example sentences and some definitions with spaCy, to teach our tagger.

    python -m scripts.tag_glosses > tagged.jsonl

Needs spaCy 3.8 and its MIT-licensed model en_core_web_sm, which the product itself does not.
"""

import json
import re

import spacy
from spacy.tokens import Doc

from auditor.languages.english.tokens import tokenise
from scripts import wordnet

MERGED = {"NNP": "NN", "NNPS": "NNS", "PDT": "DT", "WP$": "WP", "FW": "NN", "AFX": "JJ"}


def main() -> None:
    texts = []
    for number, synset in enumerate(wordnet.synsets().values()):
        texts += re.findall(r'"([^"]+)"', synset.gloss)
        if number % 8 == 0:
            texts.append(synset.gloss.split(";")[0])
    model = spacy.load("en_core_web_sm", enable=["tok2vec", "tagger"])
    docs = (Doc(model.vocab, [token.text for token in tokenise(text + ".")]) for text in texts)
    for doc in model.pipe(docs, batch_size=256):
        tags = [MERGED.get(token.tag_, token.tag_) for token in doc]
        tags = [
            tag if tag[0].isalpha() and any(map(str.isalnum, token.text)) else "."
            for token, tag in zip(doc, tags, strict=True)
        ]
        print(json.dumps([[token.lower_ for token in doc], tags]))


if __name__ == "__main__":
    main()
