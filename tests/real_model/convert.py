"""convert.py MODEL FILE: writes a SmolLM2 model from the hub as GGUF. llama.cpp's own converter needs PyTorch."""

import json
import sys
from pathlib import Path

import gguf
import numpy
from huggingface_hub import hf_hub_download
from safetensors import deserialize

model, target = sys.argv[1], Path(sys.argv[2])


def fetched(name):
    return Path(hf_hub_download(model, name)).read_bytes()


config, tokenizer, chat = (json.loads(fetched(f"{name}.json")) for name in ("config", "tokenizer", "tokenizer_config"))
heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
writer = gguf.GGUFWriter(target.with_suffix(".part"), "llama")
writer.add_context_length(config["max_position_embeddings"])
writer.add_embedding_length(config["hidden_size"])
writer.add_block_count(config["num_hidden_layers"])
writer.add_feed_forward_length(config["intermediate_size"])
writer.add_head_count(heads["q_proj"])
writer.add_head_count_kv(heads["k_proj"])
writer.add_rope_freq_base(config["rope_theta"])
writer.add_layer_norm_rms_eps(config["rms_norm_eps"])

vocabulary = tokenizer["model"]["vocab"]
tokens = sorted(vocabulary, key=vocabulary.get)
special = {each["content"] for each in tokenizer["added_tokens"]}
writer.add_tokenizer_model("gpt2")
writer.add_tokenizer_pre("smollm")
writer.add_token_list(tokens)
writer.add_token_types([gguf.TokenType.CONTROL if each in special else gguf.TokenType.NORMAL for each in tokens])
writer.add_token_merges([each if isinstance(each, str) else " ".join(each) for each in tokenizer["model"]["merges"]])
writer.add_bos_token_id(config["bos_token_id"])
writer.add_eos_token_id(config["eos_token_id"])
writer.add_add_bos_token(False)
writer.add_chat_template(chat["chat_template"])

names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
for name, tensor in deserialize(fetched("model.safetensors")):
    assert tensor["dtype"] == "BF16"
    values = (numpy.frombuffer(tensor["data"], "<u2").astype("<u4") << 16).view("<f4").reshape(tensor["shape"])
    # The two layouts pair a head's rotary dimensions differently.
    if count := heads.get(name.split(".")[-2]):
        values = values.reshape(count, 2, -1, values.shape[1]).swapaxes(1, 2).reshape(values.shape)
    writer.add_tensor(names.get_name(name, (".weight",)), values.astype("<f2") if values.ndim > 1 else values)

writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
target.with_suffix(".part").rename(target)
