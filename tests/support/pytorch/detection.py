"""Saves a Faster R-CNN with random weights, and what it, nms and roi_align give in PyTorch."""

import sys
from pathlib import Path

import torch
import torchvision
from torchvision.ops import nms, roi_align


class Pooling(torch.nn.Module):
    def forward(self, image, regions):
        return roi_align(image, regions, 3, 0.5)


folder = Path(sys.argv[1])
torch.manual_seed(0)
corners = torch.rand(200, 2) * 40
boxes, scores = torch.cat([corners, corners + 5 + torch.rand(200, 2) * 20], 1), torch.rand(200)
image = torch.rand(1, 3, 64, 64)
regions = torch.cat([torch.zeros(5, 1), boxes[:5]], 1)
pooled = Pooling()(image, regions)
torch.export.save(torch.export.export(Pooling(), (image, regions)), folder / "pooling.pt2")

detector = torchvision.models.detection.fasterrcnn_mobilenet_v3_large_320_fpn(
    weights_backbone=None, num_classes=3, min_size=96, max_size=96
).eval()
torch.jit.script(detector).save(folder / "detector.pt")
with torch.no_grad():
    (found,) = detector([image[0]])
expected = {"boxes": boxes, "scores": scores, "kept": nms(boxes, scores, 0.3), "found": found}
expected |= {"image": image, "regions": regions, "pooled": pooled}
torch.save(expected, folder / "expected.pt")
