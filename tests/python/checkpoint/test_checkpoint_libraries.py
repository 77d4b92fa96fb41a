"""Folders that the real libraries wrote: tenfold reads what they load, and misses no change."""

import accelerate
import diffusers
import peft
import pytest
import safetensors.torch
import sentence_transformers
import torch
import transformers
from sentence_transformers.sentence_transformer.modules import Dense, Pooling, Transformer

import tenfold
from checkpoint_support import names
from cli_support import error_of, json_of, rows_of, save_manifest

pytestmark = pytest.mark.filterwarnings("ignore")


def bert(seed):
    torch.manual_seed(seed)
    sizes = dict.fromkeys(["vocab_size", "hidden_size", "intermediate_size"], 8)
    config = transformers.BertConfig(num_hidden_layers=1, num_attention_heads=1, **sizes)
    return transformers.BertModel(config)


def fingerprints(source):
    return {name: row["fingerprint"] for name, row in rows_of("hash", source).items()}


def assert_finds_a_change(folder, file, prefix):
    manifest = save_manifest(folder, folder.parent)
    is_pickled = file.endswith(".bin")
    tensors = (torch.load if is_pickled else safetensors.torch.load_file)(folder / file)
    tensors = {name: x.clone() for name, x in tensors.items()}
    tensors[name := min(tensors)] += 1
    (torch.save if is_pickled else safetensors.torch.save_file)(tensors, folder / file)
    assert list(rows_of("verify", folder, manifest, status=1)) == [prefix + name]


@pytest.mark.parametrize("sizes", [("1KB", "1GB"), ("1GB", "1KB"), ("1KB", "2KB")])
def test_transformers_saved_twice(tmp_path, sizes):
    for seed, size in enumerate(sizes):
        bert(seed).save_pretrained(tmp_path, max_shard_size=size)
    loaded = transformers.BertModel.from_pretrained(tmp_path).state_dict()
    assert fingerprints(tmp_path) == {name: tenfold.fingerprint(x) for name, x in loaded.items()}


def test_a_sharded_variant(tmp_path):
    (model := bert(0).half()).save_pretrained(tmp_path, variant="fp16", max_shard_size="1KB")
    assert names(tmp_path) == sorted(model.state_dict())
    max(tmp_path.glob("*.safetensors")).unlink()
    assert "missing shard" in error_of("check", tmp_path)


@pytest.fixture
def embedder(tmp_path):
    bert(0).save_pretrained(base := tmp_path / "base")
    (base / "vocab.txt").write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\n")
    parts = [Transformer(str(base)), Pooling(8), Dense(8, 4)]
    model = sentence_transformers.SentenceTransformer(modules=parts, device="cpu")
    model.save(str(folder := tmp_path / "model"), create_model_card=False)
    return folder


def test_sentence_transformers(embedder):
    assert_finds_a_change(embedder, "2_Dense/model.safetensors", "2_Dense/")


@pytest.mark.parametrize(("lost", "what"), [("", "the main model"), ("2_Dense/", "'2_Dense/'")])
def test_sentence_transformers_without_one_module(embedder, lost, what):
    (embedder / lost / "model.safetensors").unlink()
    assert f"the weights of {what} are missing" in error_of("check", embedder)


def test_two_adapters(tmp_path):
    model = peft.get_peft_model(bert(0), peft.LoraConfig(target_modules=["query"]))
    model.add_adapter("french", peft.LoraConfig(target_modules=["query"]))
    model.save_pretrained(folder := tmp_path / "model")
    assert_finds_a_change(folder, "french/adapter_model.safetensors", "french/")
    assert_finds_a_change(folder, "adapter_model.safetensors", "")


@pytest.mark.parametrize("second", ["pytorch_model_1.bin", "model_1.safetensors"])
def test_accelerate(tmp_path, second):
    accelerator, models = accelerate.Accelerator(cpu=True), [torch.nn.Linear(2, 2) for _ in "ab"]
    accelerator.prepare(*models, torch.optim.Adam(models[0].parameters()))
    folder = tmp_path / "state"
    accelerator.save_state(folder, safe_serialization=second.endswith(".safetensors"))
    assert json_of("check", folder)["passed_over"] == ["optimizer.bin", "random_states_0.pkl"]
    assert_finds_a_change(folder, second, f"{second}/")


def unet(seed):
    torch.manual_seed(seed)
    blocks = {"down_block_types": ["DownBlock2D"], "up_block_types": ["UpBlock2D"]}
    return diffusers.UNet2DModel(4, block_out_channels=[8], norm_num_groups=2, **blocks)


def test_a_diffusers_pipeline(tmp_path):
    pipeline = diffusers.DDPMPipeline(unet(0), diffusers.DDPMScheduler())
    pipeline.save_pretrained(folder := tmp_path / "model")
    pipeline.save_pretrained(folder, variant="fp16")
    assert names(folder) == sorted(f"unet/{name}" for name in pipeline.unet.state_dict())
    assert_finds_a_change(folder, "unet/diffusion_pytorch_model.safetensors", "unet/")


def test_a_pipeline_without_one_component(tmp_path):
    vqvae = diffusers.VQModel(block_out_channels=[8], norm_num_groups=2)
    pipeline = diffusers.LDMPipeline(vqvae, unet(0), diffusers.DDIMScheduler())
    pipeline.save_pretrained(tmp_path)
    (tmp_path / "unet/diffusion_pytorch_model.safetensors").unlink()
    with pytest.raises(OSError, match="no file named"):
        diffusers.LDMPipeline.from_pretrained(tmp_path)
    assert "the weights of 'unet/' are missing" in error_of("check", tmp_path)


def test_diffusers_saved_whole_and_then_sharded(tmp_path):
    unet(0).save_pretrained(tmp_path)
    unet(1).save_pretrained(tmp_path, max_shard_size="10KB")
    loaded = diffusers.UNet2DModel.from_pretrained(tmp_path).state_dict()
    assert fingerprints(tmp_path) == {name: tenfold.fingerprint(x) for name, x in loaded.items()}
