import pytest

from tlog.events.code_origin import Origin, origin_of

FILES = {
    Origin.USER: """
        /home/a/proj/bin/train  code/data.py  profile.py  train.py  <stdin>  <ipython-input-3-ab>
        /home/a/torch/train.py  /srv/models/torch/utils.py  /home/a/lib/python3_tools/io.py
        /work/Megatron-LM/megatron/training.py  /home/a/envs/maze.py  /tmp/ipykernel_7/41.py""",
    Origin.PACKAGE: """
        /opt/conda/lib/python3.10/site-packages/transformers/trainer.py  python/ray/_raylet.pyx
        /usr/local/lib/python3.12/dist-packages/ray/train/torch/config.py  uvloop/loop.pyx
        /nix/store/ab-python3.11-numpy/lib/python3.11/site-packages/numpy/core/numeric.py
        /root/.cache/huggingface/modules/transformers_modules/m/modeling.py""",
    Origin.RUNTIME: """
        /a/.venv/lib/python3.12/site-packages/torch/serialization.py  torch/nn/modules/linear.py
        /a/.local/share/uv/python/cpython-3.13.1/lib/python3.13t/threading.py  threading.py
        multiprocessing/process.py  <frozen>  <string>  /src/pytorch/torch/functional.py
        /a/miniconda3/envs/x/bin/serve  /a/.venv/bin/serve  /usr/local/bin/serve  /x/bin/torchrun
        /tmp/torchinductor_a/xy/code.py  C:\\Python311\\Lib\\runpy.py""",
}


@pytest.mark.parametrize("origin", Origin)
def test_a_path_says_whose_code_it_is(origin):
    assert [file for file in FILES[origin].split() if origin_of(file) is not origin] == []
