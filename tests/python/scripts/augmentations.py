"""torchvision's usual augmentations, of both its versions, in loader workers that start by fork and by spawn."""

import torch
from PIL import Image
from results import pictures, report
from torch.utils.data import DataLoader, Dataset
from torchvision import transforms, tv_tensors
from torchvision.transforms import v2


class Pictures(Dataset):
    def __init__(self, count, size, transform, as_pillow=False):
        self.images, self.labels = pictures(count, size, 3)
        self.transform, self.as_pillow = transform, as_pillow

    def __len__(self):
        return len(self.labels)

    def __getitem__(self, index):
        image = self.images[index]
        image = Image.fromarray(image) if self.as_pillow else tv_tensors.Image(torch.from_numpy(image).permute(2, 0, 1))
        return self.transform(image), self.labels[index]


def pipeline(kit, of_floats):
    bilinear = kit.InterpolationMode.BILINEAR
    to_floats = kit.ConvertImageDtype(torch.float32)
    steps = [
        kit.RandomResizedCrop(40),
        kit.RandomCrop(40, padding=4, padding_mode="reflect"),
        kit.RandomHorizontalFlip(),
        kit.RandomRotation(15, bilinear),
        kit.RandomAffine(10, (0.1, 0.1), (0.9, 1.1), 5),
        kit.RandomPerspective(0.2),
        kit.ColorJitter(0.3, 0.3, 0.3, 0.1),
        kit.RandomGrayscale(),
        kit.GaussianBlur(5),
        kit.Resize(32, kit.InterpolationMode.BICUBIC),
    ]
    policies = [kit.RandAugment(), kit.TrivialAugmentWide(), kit.AutoAugment(), kit.AugMix()]
    body = [to_floats, *steps] if of_floats else [*steps, *policies, to_floats]
    return kit.Compose([*body, kit.Normalize([0.4] * 3, [0.2] * 3), kit.RandomErasing(value="random")])


def datasets():
    return {
        f"{name} on {'floats' if of_floats else 'bytes'}": Pictures(48, 56, pipeline(kit, of_floats))
        for name, kit in (("v1", transforms), ("v2", v2))
        for of_floats in (False, True)
    }


if __name__ == "__main__":
    torch.manual_seed(5)
    mix = v2.RandomChoice([v2.MixUp(num_classes=4), v2.CutMix(num_classes=4)])
    for (name, data), start in zip(datasets().items(), ("fork", "fork", "spawn", "fork"), strict=True):
        batches = [mix(x, labels) for x, labels in DataLoader(data, 8, num_workers=2, multiprocessing_context=start)]
        report(name, [each for batch in batches for each in batch], torch.cat([x for x, _ in batches]).std() / 2)
