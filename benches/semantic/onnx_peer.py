"""Print how many prompts a second ONNX Runtime embeds, at its best batch size.

Usage: onnx_peer.py PROMPTS WEIGHTS
Needs: pip install huggingface_hub numpy onnxruntime 'tokenizers>=1'
"""

import sys
import time
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Padding, Tokenizer

MODEL = "Xenova/all-MiniLM-L6-v2"
BATCH_SIZES = (8, 32)


def main() -> None:
    # Prompts of one length share a batch, so that little time goes into padding.
    prompts = sorted(Path(sys.argv[1]).read_text("utf-8").splitlines(), key=len)
    session = onnxruntime.InferenceSession(hf_hub_download(MODEL, sys.argv[2]))
    settings = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    settings.padding = Padding()
    tokenizer = settings.compile()

    def rate(size: int) -> float:
        started = time.perf_counter()
        for start in range(0, len(prompts), size):
            batch = tokenizer.encode_batch(prompts[start : start + size])
            ids = np.array([encoding.ids for encoding in batch], dtype=np.int64)
            mask = np.array([encoding.attention_mask for encoding in batch], dtype=np.int64)
            inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": ids * 0}
            (session.run(None, inputs)[0] * mask[..., None]).sum(axis=1)
        return len(prompts) / (time.perf_counter() - started)

    print(max(rate(size) for size in BATCH_SIZES))


if __name__ == "__main__":
    main()
