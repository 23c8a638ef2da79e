"""PyTorch, and the libraries that take its tensors. On AMD's GPUs it leads to rocBLAS, rocSPARSE and rocPRIM."""

from __future__ import annotations

import contextlib
import importlib
import warnings
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any

import torch
from arrays import DEVICE, Array, Fetch, Loader, Run, check_iterations


def start(library: str, module: ModuleType, threads: int) -> str:
    if DEVICE == "cuda" and not torch.cuda.is_available():
        raise RuntimeError("PyTorch sees no GPU")
    torch.set_num_threads(threads)
    torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False  # league sums in float
    torch.backends.cuda.matmul.allow_bf16_reduced_precision_reduction = False
    warnings.simplefilter("ignore", UserWarning)
    if library == "cuDNN":
        return f"{torch.backends.cudnn.version()}, through PyTorch {torch.__version__}"
    return str(getattr(module, "__version__", "installed"))


def returning(call: Callable[[], Any]) -> Run:
    """The run of a call that gives its one result, or a tuple of them."""

    def run() -> Fetch:
        results = call()
        return lambda: results if isinstance(results, tuple) else (results,)

    return run


def gemm(a: Array, b: Array, transposes_a: str, transposes_b: str, tf32: str) -> Run:
    torch.backends.cuda.matmul.allow_tf32 = tf32 == "1"
    x, y = (
        m.tensor().mT if is_turned == "1" else m.tensor() for m, is_turned in ((a, transposes_a), (b, transposes_b))
    )
    x, y = x.squeeze(0) if x.dim() == 3 else x, y.squeeze(0) if y.dim() == 3 else y
    return returning(partial(torch.matmul, x, y, out=torch.matmul(x, y)))


def byte_gemm(a: Array, b: Array) -> Run:
    """Of a and b's transpose. For gfx942 the 8-bit floats become its own, with scales that restore their values."""
    x, y = a.tensor().squeeze(0), b.tensor().squeeze(0)
    if a.type == "int8":
        return returning(partial(torch._int_mm, x, y.mT, out=torch._int_mm(x, y.mT)))
    scale = torch.ones((), device=DEVICE)
    if "gfx942" in getattr(torch.cuda.get_device_properties(0), "gcnArchName", ""):
        x, y = ((m.float() / 2).to(torch.float8_e4m3fnuz) for m in (x, y))
        scale *= 2
    return returning(partial(torch._scaled_mm, x, y.mT, scale, scale, out_dtype=torch.bfloat16))


def weight_only(x: Array, codes: Array, scales: Array, bits: str, block: str) -> Run:
    """Its int4 codes have 8 added, and are repacked. Its int8 has a scale for each row."""
    left, stored = x.tensor(), codes.tensor()
    factors = scales.tensor().to(left.dtype)
    if bits == "8":
        return returning(partial(torch._weight_int8pack_mm, left, stored, factors.reshape(-1)))
    even, odd = (stored & 15) ^ 8, (stored >> 4) ^ 8
    with_zeros = torch.stack((factors.T, torch.zeros_like(factors.T)), dim=2).contiguous()
    if DEVICE == "cuda":
        packed = torch._convert_weight_to_int4pack(even << 4 | odd, 8)
        return returning(partial(torch._weight_int4pack_mm, left, packed, int(block), with_zeros))
    packed = torch._convert_weight_to_int4pack_for_cpu(torch.stack((even, odd), dim=2).flatten(1).int(), 1)
    return returning(partial(torch._weight_int4pack_mm_for_cpu, left, packed, int(block), with_zeros))


def gemv(a: Array, x: Array) -> Run:
    return returning(partial(torch.mv, a.tensor(), x.tensor()))


def axpy(x: Array, y: Array, alpha: str) -> Run:
    return returning(partial(torch.add, y.tensor(), x.tensor(), alpha=float(alpha), out=y.tensor()))


def dot(x: Array, y: Array) -> Run:
    product = partial(torch.dot, x.tensor(), y.tensor())
    return returning(lambda: product().cpu())


def sparse_product(offsets: Array, columns: Array, values: Array, x: Array) -> Run:
    a = torch.sparse_csr_tensor(offsets.tensor(), columns.tensor(), values.tensor(), (offsets.shape[0] - 1, x.shape[0]))
    return returning(partial(torch.matmul, a, x.tensor()))


def sort(given: Array, values: Array | None = None) -> Run:
    """It sorts no unsigned keys, so those come as signed ones, and have their top bit turned over meanwhile."""
    keys = given.tensor()
    top_bit = 0 if keys.is_floating_point() else torch.iinfo(keys.dtype).min
    keys = keys ^ top_bit if top_bit else keys
    payload = None if values is None else values.tensor()

    def run() -> Fetch:
        ordered, order = torch.sort(keys, stable=True)
        moved = () if payload is None else (payload[order],)
        return lambda: (ordered ^ top_bit if top_bit else ordered, *moved)

    return run


def total(given: Array) -> Run:
    x = given.tensor()
    return returning(lambda: x.sum().cpu())


def inclusive_scan(given: Array) -> Run:
    x = given.tensor()
    return returning(partial(torch.cumsum, x, 0, dtype=x.dtype, out=torch.empty_like(x)))


def copy_positive(given: Array) -> Run:
    x = given.tensor()

    def run() -> Fetch:
        kept = x[x > 0]
        return lambda: (torch.cat((kept, x[len(kept) :])), torch.tensor(len(kept)))

    return run


def fill(like: Array, normal: str) -> Run:
    x = like.tensor()
    return returning(x.normal_ if normal == "1" else x.uniform_)


def top_k(keys: Array, k: str) -> Run:
    return returning(partial(torch.topk, keys.tensor(), int(k)))


def attention_run(
    forward: Callable[..., torch.Tensor], arrays: tuple[Array, ...], backward: str, heads_axis: int
) -> Run:
    """`forward` has the heads on `heads_axis`, where league has them on 1."""
    *inputs, d_out = (x.tensor().transpose(1, heads_axis).contiguous() for x in arrays)
    out = forward(*(x.requires_grad_() for x in inputs)) if backward == "1" else None

    def run() -> Fetch:
        results = (forward(*inputs),) if out is None else torch.autograd.grad(out, inputs, d_out, retain_graph=True)
        return lambda: [x.transpose(1, heads_axis) for x in results]

    return run


CHOSEN_BACK_END = contextlib.ExitStack()  # entered once, and not in each timed call


def torch_attention(back_end: str, q: Array, k: Array, v: Array, d_out: Array, causal: str, backward: str) -> Run:
    from torch.nn.attention import SDPBackend, sdpa_kernel

    CHOSEN_BACK_END.close()
    CHOSEN_BACK_END.enter_context(sdpa_kernel(getattr(SDPBackend, back_end)))
    options = {"is_causal": causal == "1"} | ({"enable_gqa": True} if q.shape[1] != k.shape[1] else {})
    forward = partial(torch.nn.functional.scaled_dot_product_attention, **options)
    return attention_run(forward, (q, k, v, d_out), backward, heads_axis=1)


def paged_attention(q: Array, k_pool: Array, v_pool: Array, page_table: Array, length: str) -> Run:
    """scaled_dot_product_attention takes no page table, so each run gathers the pages."""
    queries, table = q.tensor(), page_table.tensor().long()
    pools = [pool.tensor().transpose(0, 1).contiguous() for pool in (k_pool, v_pool)]
    options = {"is_causal": q.shape[2] > 1} | ({"enable_gqa": True} if q.shape[1] != k_pool.shape[1] else {})

    def forward() -> torch.Tensor:
        k, v = (pool[:, table].flatten(2, 3).transpose(0, 1)[:, :, : int(length)] for pool in pools)
        return torch.nn.functional.scaled_dot_product_attention(queries, k, v, **options)

    return returning(forward)


def packed_attention(q: Array, k: Array, v: Array, offsets: Array) -> Run:
    """A causal call for each sequence."""
    lengths = offsets.tensor().diff().tolist()
    items = list(zip(*([x.transpose(0, 1)[None] for x in a.tensor().split(lengths)] for a in (q, k, v))))

    def run() -> Fetch:
        results = [torch.nn.functional.scaled_dot_product_attention(*item, is_causal=True) for item in items]
        return lambda: [torch.cat([x[0].transpose(0, 1) for x in results])]

    return run


def flash_attention(module: str, q: Array, k: Array, v: Array, d_out: Array, causal: str, backward: str) -> Run:
    attend = importlib.import_module(module).flash_attn_func

    def forward(*inputs: torch.Tensor) -> torch.Tensor:
        out = attend(*inputs, causal=causal == "1")
        return out[0] if isinstance(out, tuple) else out  # some releases add the log-sum-exp

    return attention_run(forward, (q, k, v, d_out), backward, heads_axis=2)


def flash_kmeans(given: Array, first: Array, iterations: str) -> Run:
    from flash_kmeans.kmeans_triton_impl import batch_kmeans_Euclid

    points = given.tensor()
    starts = first.tensor().to(points.dtype)

    def run() -> Fetch:
        _, found, made = batch_kmeans_Euclid(points[None], len(starts), int(iterations), 0.0, starts[None])
        check_iterations(made, int(iterations))

        def fetch() -> tuple[torch.Tensor, torch.Tensor]:  # its own labels are those of the centroids before
            centroids = found[0].double()
            labels = [torch.cdist(part.double(), centroids).argmin(dim=1) for part in points.split(1 << 16)]
            return centroids, torch.cat(labels)

        return fetch

    return run


LOADERS: dict[str, dict[str, Loader]] = {
    "PyTorch": {
        "attention": partial(torch_attention, "FLASH_ATTENTION"),
        "byte_gemm": byte_gemm,
        "paged_attention": paged_attention,
        "packed_attention": packed_attention,
        "reduce": total,
        "weight_only": weight_only,
        **{
            loader.__name__: loader
            for loader in (gemm, gemv, axpy, dot, sparse_product, sort, inclusive_scan, copy_positive, fill, top_k)
        },
    },
    "cuDNN": {"attention": partial(torch_attention, "CUDNN_ATTENTION")},
    "FlashAttention-2": {"attention": partial(flash_attention, "flash_attn")},
    "FlashAttention-3": {"attention": partial(flash_attention, "flash_attn_interface")},
    "flash-kmeans": {"kmeans": flash_kmeans},
}
