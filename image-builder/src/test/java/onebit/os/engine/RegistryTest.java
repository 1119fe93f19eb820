package onebit.os.engine;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.regex.Pattern;
import onebit.os.base.Json;
import onebit.os.base.Places;
import onebit.os.definition.EngineKind;
import onebit.os.testing.Shared;
import onebit.os.tree.HostFolder;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.node.ObjectNode;

class RegistryTest {
    private static Architectures fork() throws IOException {
        return Architectures.inSource(
                "abc", HostFolder.read(Places.home().resolve("image-builder/src/test/stack/llama.cpp")));
    }

    @Test
    void theForksSourceGivesTheEnginesSchema() throws IOException {
        var text = Registry.EMPTY.with(EngineKind.HRX, fork()).text();
        assertThat(text).startsWith("{\n \"about\": ").endsWith("}\n");
        assertThat(((ObjectNode) Json.MAPPER.readTree(text)).without("about").toString())
                .isEqualTo(Json.MAPPER.readTree("""
                        {"sources": {"llama.cpp (hrx)": "abc"},
                         "counts": {"hrx": 4, "npu": 1, "architectures": 5, "mapped": 4},
                         "architectures": {
                          "HeronForCausalLM": {"gguf": "heron-moe", "backends": []},
                          "LlamaForCausalLM": {"gguf": "llama", "backends": ["hrx", "npu"], "npu_model_type": "llama"},
                          "MistralForCausalLM": {"gguf": "llama", "backends": ["hrx"]},
                          "OtterForCausalLM": {"gguf": "otter", "backends": ["hrx"]},
                          "PupForCausalLM": {"gguf": "otter", "backends": ["hrx"]}},
                         "gguf_architectures": {"hrx": ["llama", "otter"]}}
                        """).toString());
    }

    @Test
    void eachEnginesPartSurvivesSharingTheFile() {
        var random = new Random(3);
        for (int round = 0; round < 200; round++) {
            var registry = Registry.EMPTY;
            for (var kind : EngineKind.values()) {
                var converted = new TreeMap<String, String>();
                random.ints(4, 0, 6).forEach(name -> converted.put("Model" + name, "g" + random.nextInt(3)));
                registry = registry.with(
                        kind, new Architectures("v", converted, new TreeSet<>(Set.of("g" + random.nextInt(3)))));
                assertThat(Registry.parse(registry.text())).isEqualTo(registry);
            }
        }
    }

    @Test
    void theCommittedStockPartIsWhatDebiansPackagesGive() throws IOException {
        var made = StockArchitectures.generate(Shared.PACKAGES);
        assertThat(Registry.read(Places.home().resolve(Registry.FILE)).part(EngineKind.STOCK))
                .contains(made);
        // The library has a name for gptj, and no model.
        assertThat(made.loadable()).contains("llama", "qwen3").doesNotContain("clip", "gptj");

        // The converter keeps an index of its text models, which the generator does not read.
        var tools = Shared.PROJECT.lock().packages().stream()
                .filter(one -> one.name().equals("llama.cpp-tools"))
                .findFirst();
        var index = Shared.PACKAGES
                .unpack(tools.orElseThrow())
                .await()
                .files()
                .require("/usr/share/llama.cpp/llama.cpp-tools/conversion/__init__.py")
                .text();
        Function<String, List<String>> listed = table -> Pattern.compile("\"([^\"]+)\":")
                .matcher(StringUtils.substringBetween(index, "\n" + table, "}"))
                .results()
                .map(name -> name.group(1))
                .toList();
        var textOnly = new ArrayList<>(listed.apply("TEXT_MODEL_MAP"));
        textOnly.removeAll(listed.apply("MMPROJ_MODEL_MAP"));
        assertThat(textOnly).hasSizeGreaterThan(200).isSubsetOf(made.converted().keySet());
        assertThat(made.converted().keySet()).isSubsetOf(listed.apply("TEXT_MODEL_MAP"));
    }
}
