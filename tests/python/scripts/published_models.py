"""Published models as they load: each sample alone and in a batch. The measure is the largest gap between the two."""

import timm
import torch
import transformers
from results import pictures, report

TEXTS = ["The same bits", "A sum depends on the order of its terms, and a batch changes that", "Yes, it is"]
IMAGES = torch.from_numpy(pictures(2, 224, 3)[0]).permute(0, 3, 1, 2).contiguous() / 128 - 1


def compare(name, run, samples):
    """`run` gives a tensor for each sample, without its padding."""
    together = run(samples)
    alone = [run(samples[i : i + 1])[0] for i in range(len(samples))]
    report(name, together, sum(x.double().abs().mean() for x in together))
    report(f"{name}, alone", alone, sum(x.double().abs().mean() for x in alone))


def load(kind, name, **options):
    return getattr(transformers, kind).from_pretrained(name), transformers.AutoTokenizer.from_pretrained(
        name, **options
    )


def encoded(texts):
    tokens = tokenizer(texts, padding=True, return_tensors="pt")
    return [x[mask == 1] for x, mask in zip(model(**tokens)[0], tokens.attention_mask, strict=True)]


def generated(inputs, **options):
    """The logits of each step, or with beams the best one's score and tokens."""
    lengths = {"max_new_tokens": 5, "min_new_tokens": 5}
    out = model.generate(
        **inputs, **lengths, return_dict_in_generate=True, output_logits=True, output_scores=True, **options
    )
    if "num_beams" in options:
        return torch.cat([out.sequences_scores[:, None], out.sequences[:, -5:]], 1)
    return torch.stack(out.logits, 1)


def continued(texts, **options):
    return generated(
        tokenizer(texts, padding=True, return_tensors="pt"), pad_token_id=tokenizer.pad_token_id, **options
    )


torch.set_grad_enabled(False)
torch.manual_seed(7)
model, tokenizer = load("AutoModel", "sentence-transformers/all-MiniLM-L6-v2")
compare("MiniLM", encoded, TEXTS)
model, tokenizer = load("AutoModelForCausalLM", "distilbert/distilgpt2", padding_side="left", pad_token="<|endoftext|>")
compare("distilgpt2", continued, TEXTS)
compare("distilgpt2 with beams", lambda texts: continued(texts, num_beams=3), TEXTS)
report("distilgpt2 with sampling", [continued(TEXTS, do_sample=True, top_p=0.9, temperature=0.8)], 0)
model, tokenizer = load("AutoModelForSeq2SeqLM", "google-t5/t5-small")
compare("t5-small", continued, TEXTS)
tokenizer.padding_side = "left"
compare("t5-small, padded on the left beyond 256 keys", continued, [TEXTS[1] * 20, TEXTS[1] * 22])
model = transformers.AutoModelForImageClassification.from_pretrained("google/vit-base-patch16-224")
compare("ViT", lambda x: model(x).logits, IMAGES)
model = transformers.AutoModelForSpeechSeq2Seq.from_pretrained("openai/whisper-tiny")
sound = IMAGES.flatten(1)[:, :80000].repeat(1, 3).view(2, 80, 3000)
compare(
    "Whisper-tiny", lambda x: model(x, decoder_input_ids=torch.arange(50258, 50262).expand(len(x), -1)).logits, sound
)
compare("Whisper-tiny, generating", lambda x: model.generate(x, language="en", max_new_tokens=1), sound)
for name in ("mobilenetv3_small_100.lamb_in1k", "efficientnet_b0.ra_in1k", "convnext_atto.d2_in1k"):
    compare(name, timm.create_model(name, pretrained=True).eval(), IMAGES)
model = torch.nn.LSTM(300, 40, 2, batch_first=True, bidirectional=True)
for place, weight in enumerate(model.parameters()):
    weight.copy_(IMAGES.flatten()[place : place + weight.numel()].view(weight.shape) / 16)
compare("LSTM", lambda x: model(x)[0], sound[:, :20, :300])
