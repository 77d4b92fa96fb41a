"""Folders from `torch.distributed.checkpoint`."""

import dataclasses
import pickle
import shutil
import subprocess
import sys

import pytest
import torch

from checkpoint_support import assert_holds, assert_refused, names, save_distributed
from cli_support import error_of, json_of

W = torch.arange(35.0).reshape(5, 7)
WHOLE = {
    "rows": W,
    "columns": W.bfloat16(),
    "replicated": W.to(torch.int32),
    "one row": W[:1],
    "long": torch.arange(3 * 700_001.0).reshape(3, 700_001),
    "wide": torch.arange(2 * 1_100_001.0).reshape(2, 1_100_001),
}
SAVE_FROM_ONE_RANK = """
import sys, torch, torch.distributed.checkpoint
from torch.distributed.tensor import Replicate, Shard, distribute_tensor, init_device_mesh

folder, rank = sys.argv[1], int(sys.argv[2])
torch.distributed.init_process_group("gloo", f"file://{folder}/store", rank=rank, world_size=2)
mesh = init_device_mesh("cpu", (2,))
places = {"rows": Shard(0), "one row": Shard(0), "replicated": Replicate()}
state = {
    name: distribute_tensor(x, mesh, [places.get(name, Shard(1))])
    for name, x in torch.load(f"{folder}/whole.pt").items()
}
torch.distributed.checkpoint.save(state, checkpoint_id=f"{folder}/step")
torch.distributed.destroy_process_group()
"""


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("distributed")
    torch.save(WHOLE, folder / "whole.pt")
    command = [sys.executable, "-c", SAVE_FROM_ONE_RANK, folder]
    ranks = [subprocess.Popen([*command, rank]) for rank in "01"]
    assert [rank.wait(300) for rank in ranks] == [0, 0]
    return folder / "step"


@pytest.fixture
def folder(saved, tmp_path):
    return shutil.copytree(saved, tmp_path / "step")


def edit_metadata(folder, edit):
    metadata = pickle.loads((folder / ".metadata").read_bytes())
    edit(metadata)
    (folder / ".metadata").write_bytes(pickle.dumps(metadata))


def test_chunks_are_joined_into_the_whole_tensors(saved):
    assert_holds(saved, WHOLE)
    assert json_of("hash", saved) == json_of("hash", saved.with_name("whole.pt"))


def test_other_objects_are_searched_for_tensors(tmp_path):
    state = {"model": {"w": W}, "step": 3, "generators": (W, "seed"), "scalar": W[0, 0]}
    assert names(save_distributed(tmp_path, state)) == ["generators.0", "model.w", "scalar"]


def test_lost_files(folder):
    shard = folder / "__1_0.distcp"
    assert "name its folder" in error_of("check", shard)
    shard.write_bytes(shard.read_bytes()[:-1])
    assert_refused(folder, "truncated", shard)
    shard.unlink()
    assert "missing shard '__1_0.distcp'" in error_of("check", folder)
    (folder / ".metadata").unlink()
    assert ".metadata: no such file" in error_of("check", folder)


def test_a_lost_chunk(folder):
    edit_metadata(folder, lambda metadata: metadata.state_dict_metadata["rows"].chunks.pop())
    assert "'rows': its chunks do not cover it" in error_of("check", folder)


def test_chunks_that_overlap(folder):
    def move_up(metadata):
        chunk = metadata.state_dict_metadata["rows"].chunks[1]
        [index] = [i for i in metadata.storage_data if (i.fqn, i.offset) == ("rows", chunk.offsets)]
        chunk.offsets = torch.Size([2, 0])
        moved = type(index)("rows", chunk.offsets)
        metadata.storage_data[moved] = metadata.storage_data.pop(index)

    edit_metadata(folder, move_up)
    assert "'rows': its chunks do not cover it" in error_of("check", folder)


def test_a_compressed_checkpoint_is_named(folder):
    def mark(metadata):
        for index, place in metadata.storage_data.items():
            changed = dataclasses.replace(place, transform_descriptors=["stream.zstd/1"])
            metadata.storage_data[index] = changed

    edit_metadata(folder, mark)
    assert "saved through ['stream.zstd/1']" in error_of("check", folder)
