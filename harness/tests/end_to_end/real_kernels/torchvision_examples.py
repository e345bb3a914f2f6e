"""One call of each of torchvision's five operators, for `atenfuzz record`."""

import torch
from torchvision import ops

torch.manual_seed(0)
images = torch.randn(2, 4, 8, 8)
regions = torch.tensor([[0, 1, 1, 5, 6], [1, 0, 2, 7, 7], [1, 2, 2, 4, 5.0]])

ops.nms(regions[:, 1:].contiguous(), torch.rand(3), 0.5)
ops.roi_align(images, regions, 2)
ops.roi_pool(images, regions, 2)
ops.ps_roi_align(images, regions, 2)
ops.deform_conv2d(
    images,
    torch.randn(2, 18, 6, 6),
    torch.randn(5, 4, 3, 3),
    torch.randn(5),
    mask=torch.rand(2, 9, 6, 6),
)
