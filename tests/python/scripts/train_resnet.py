"""torchvision's ResNet-18, with its usual augmentations in loader workers."""

import torch
from augmentations import Pictures
from results import report
from torch.utils.data import DataLoader
from torchvision import models, transforms

if __name__ == "__main__":
    torch.manual_seed(4)
    steps = [transforms.RandomHorizontalFlip(), transforms.ColorJitter(0.1, 0.1), transforms.ToTensor()]
    data = Pictures(64, 32, transforms.Compose([*steps, transforms.Normalize([0.4] * 3, [0.2] * 3)]), as_pillow=True)
    loader = DataLoader(data, 16, shuffle=True, num_workers=1, multiprocessing_context="fork")
    model = models.resnet18(num_classes=4)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.005, momentum=0.9, weight_decay=1e-4, foreach=True)
    schedule = torch.optim.lr_scheduler.StepLR(optimizer, 2, 0.5)
    for _ in range(4):
        right = 0
        for x, labels in loader:
            optimizer.zero_grad()
            out = model(x)
            torch.nn.functional.cross_entropy(out, labels, label_smoothing=0.1).backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 50)
            optimizer.step()
            right += int((out.argmax(1) == labels).sum())
        schedule.step()
    report("resnet", model.state_dict().values(), right / len(data))
