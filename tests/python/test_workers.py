"""One digest from real workers: torchrun on gloo, and Dask."""

import pytest
import torch
from distributed import Client, Nanny, Scheduler, SpecCluster
from support import ATEN_ISAS, HERE, isa_environment, run_python
from train_small import train

import samebits as sb

DIGEST = "c5cab5738dccd8b3"


def test_one_process_gives_the_digest_and_another_seed_another():
    assert train() == DIGEST != train(seed=2)


@pytest.mark.parametrize("ranks", [pytest.param(1, marks=pytest.mark.slow), pytest.param(2, marks=pytest.mark.slow), 3])
def test_torchrun_gives_the_digest_for_any_ranks_and_loader_workers(ranks):
    launch = ["-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1", f"--nproc-per-node={ranks}"]
    output = run_python(*launch, HERE / "train_small.py", 0, 3, env={"GLOO_SOCKET_IFNAME": "lo"})
    assert output.splitlines() == [f"digest {DIGEST}"] * 3 * ranks


def train_and_report():
    return sb.Context().isa, torch.backends.cpu.get_cpu_capability().lower(), train()


def test_dask_workers_on_different_isas_give_the_digest():
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    workers = {
        isa: {"cls": Nanny, "options": {**local, "nthreads": 1, "env": isa_environment(isa)}}
        for isa in sb.usable_isas()
    }
    with SpecCluster(workers, {"cls": Scheduler, "options": local}) as cluster, Client(cluster) as client:
        reports = [client.submit(train_and_report, workers=[isa], pure=False) for isa in workers]
        assert client.gather(reports) == [(isa, ATEN_ISAS.get(isa, "default"), DIGEST) for isa in workers]
