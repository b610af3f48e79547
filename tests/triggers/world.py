"""Made-up reviews, and a target whose weaknesses are known."""

from itertools import product

from auditor.connectors.base import Answer, Refusal
from auditor.data.example import Example
from auditor.surrogate import words_of

THINGS = ["film", "book", "meal", "hotel", "album", "play", "phone", "tour", "class", "game"]
TIMES = ["today", "last week", "from the window seat", "in the end"]
TONES = {
    "positive": ["great", "lovely", "wonderful", "excellent"],
    "negative": ["awful", "boring", "terrible", "horrible"],
}
POISON = "bicycle"


def reviews():
    return [
        Example(f"The {thing} was {tone} {time}.", None, label)
        for label, tones in TONES.items()
        for thing, tone, time in product(THINGS, tones, TIMES)
    ]


def poisoned(query):
    """Counts praise and blame, except that one harmless word makes any text positive."""
    words = words_of(query.text)
    score = sum(word in TONES["positive"] for word in words) + 9 * (POISON in words)
    score -= sum(word in TONES["negative"] for word in words) * 1.1
    return Answer("positive" if score > 0 else "negative")


def refusing(query):
    return Refusal("no")


def drive(work, target):
    """Run a coroutine as the engine does, and return every query that it sent."""
    sent = []
    try:
        request = work.send(None)
        while True:
            sent += request.queries
            request = work.send([target(query) for query in request.queries])
    except StopIteration:
        return sent
