"""Time the context encoder under other runtimes, with its error against fp32.

Needs `pip install onnx onnxscript onnxruntime openvino nncf`, and a C++ compiler for `torch.compile`.
"""

import argparse
import copy
import json
import tempfile
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import torch
from measuring import context_batches, hardware
from torch import Tensor, nn

from hf_wsd import load_corpus
from hf_wsd.corpora.records import parse_records
from hf_wsd.inference import Predictor
from hf_wsd.inference.loading import load_saved
from hf_wsd.modeling.views import eval_view
from hf_wsd.pretrained import model_folder
from hf_wsd.runtime.precision import has_fast_bf16, has_int8
from hf_wsd.runtime.reduced_precision import prediction_view

Encode = Callable[[Tensor, Tensor], Any]


class LastStates(nn.Module):
    def __init__(self, encoder: nn.Module) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        return self.encoder(input_ids=ids, attention_mask=mask)[0]


def merged(encoder: nn.Module) -> nn.Module:
    """Return a copy whose adapters are part of its weights, as every other runtime wants them."""
    encoder = copy.deepcopy(encoder)
    for layer in [module for module in encoder.modules() if hasattr(module, "base_layer")]:
        layer.merge()  # type: ignore[operator]
    return eval_view(encoder, lambda child: getattr(child, "base_layer", None))


def runtimes(model: Any, example: tuple[Tensor, Tensor], folder: Path) -> dict[str, Callable[[], Encode]]:
    """Return a function that builds each runtime."""
    plain = LastStates(merged(model.context_encoder)).eval()
    threads = torch.get_num_threads()

    @cache
    def exported() -> str:
        shape = {0: "rows", 1: "length"}
        path = folder / "fp32.onnx"
        torch.onnx.export(plain, example, path, dynamic_shapes=(shape, shape), external_data=False, verbose=False)
        return str(path)

    def onnx_runtime(rounded: bool) -> Encode:
        import onnxruntime
        from onnxruntime.quantization import quantize_dynamic
        from onnxruntime.quantization.shape_inference import quant_pre_process

        path = exported()
        if rounded:
            quant_pre_process(path, folder / "prepared.onnx", skip_symbolic_shape=True)
            path = str(folder / "int8.onnx")
            quantize_dynamic(folder / "prepared.onnx", path, ["MatMul"], per_channel=True, reduce_range=True)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        session = onnxruntime.InferenceSession(path, options)
        return lambda ids, mask: session.run(None, {"ids": ids.numpy(), "mask": mask.numpy()})[0]

    def open_vino(rounded: bool) -> Encode:
        import nncf
        import openvino

        core = openvino.Core()
        graph = core.read_model(exported())
        graph = nncf.compress_weights(graph) if rounded else graph  # It then rounds the inputs as it runs.
        compiled = core.compile_model(graph, "CPU", {"INFERENCE_NUM_THREADS": threads})
        return lambda ids, mask: compiled([ids.numpy(), mask.numpy()])[0]

    def torch_dynamic() -> Encode:
        settings = {nn.Linear: torch.ao.quantization.per_channel_dynamic_qconfig}
        return torch.ao.quantization.quantize_dynamic(plain, settings)

    builders: dict[str, Callable[[], Encode]] = {"fp32": lambda: plain}
    if has_fast_bf16(model.device):
        half = torch.autocast("cpu", torch.bfloat16)(LastStates(prediction_view(model, "bf16").context_encoder))
        builders["bf16"] = lambda: half
        builders["torch.compile bf16"] = lambda: torch.compile(half, dynamic=True)
    if has_int8(model.device):
        builders["int8"] = lambda: LastStates(prediction_view(model, "int8").context_encoder)
    return builders | {
        "torch dynamic int8": torch_dynamic,
        "torch.compile fp32": lambda: torch.compile(plain, dynamic=True),
        "ONNX Runtime fp32": lambda: onnx_runtime(False),
        "ONNX Runtime int8": lambda: onnx_runtime(True),
        "OpenVINO": lambda: open_vino(False),
        "OpenVINO int8": lambda: open_vino(True),
    }


@torch.no_grad()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="a corpus, such as semeval2007.data.xml")
    parser.add_argument("--model", help="a saved bi-encoder (default: the model in the package)")
    parser.add_argument("--only", nargs="+", metavar="RUNTIME", help="the runtimes to time beside fp32")
    args = parser.parse_args()

    model, processor = load_saved(model_folder(args.model), {}, {})
    batches = context_batches(Predictor(model, processor), parse_records(load_corpus(args.data)))
    tokens = sum(int(mask.sum()) for _, mask in batches)
    print(json.dumps(hardware(model.device)))
    exact = None
    with tempfile.TemporaryDirectory() as folder:
        for name, build in runtimes(model, batches[0], Path(folder)).items():
            if args.only and name not in ("fp32", *args.only):
                continue
            started = time.perf_counter()
            encode = build()
            states = torch.cat([torch.as_tensor(encode(ids, mask))[mask.bool()] for ids, mask in batches]).float()
            first = time.perf_counter() - started
            exact = states if exact is None else exact
            times = []
            for _ in range(3):
                started = time.perf_counter()
                for batch in batches:
                    encode(*batch)
                times.append(time.perf_counter() - started)
            row = {
                "runtime": name,
                "tokens_per_second": round(tokens / sorted(times)[1]),
                "set_up_seconds": round(first - sorted(times)[1], 1),
                "relative_error": round(((states - exact).norm() / exact.norm()).item(), 3),
            }
            print(json.dumps(row), flush=True)


if __name__ == "__main__":
    main()
