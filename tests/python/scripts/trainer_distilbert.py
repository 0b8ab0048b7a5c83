"""Hugging Face's Trainer on DistilBERT."""

import tempfile

from results import report
from transformers import AutoModelForSequenceClassification, AutoTokenizer, Trainer, TrainingArguments, set_seed

NAME = "distilbert/distilbert-base-uncased"
WORDS = [("awful", "dull", "bad", "poor"), ("great", "lovely", "good", "fine")]
FORMS = ["It was {}.", "What a {} film this turned out to be!", "I found the book {}, on the whole.", "{}"]

set_seed(3)
tokenizer = AutoTokenizer.from_pretrained(NAME)
samples = [
    {**tokenizer(form.format(word)), "labels": label} for label in (0, 1) for word in WORDS[label] for form in FORMS
]
model = AutoModelForSequenceClassification.from_pretrained(NAME, num_labels=2)
with tempfile.TemporaryDirectory() as folder:
    settings = TrainingArguments(
        folder, num_train_epochs=3, learning_rate=1e-4, weight_decay=0.01, save_strategy="no", use_cpu=True
    )
    trainer = Trainer(model, settings, train_dataset=samples, processing_class=tokenizer)
    trainer.train()
    found = trainer.predict(samples)
accuracy = (found.predictions.argmax(1) == found.label_ids).mean()
report("distilbert", [found.predictions, *(w.detach() for w in model.parameters())], accuracy)
