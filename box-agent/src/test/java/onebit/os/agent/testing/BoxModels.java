package onebit.os.agent.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import onebit.os.agent.loading.ModelFlag;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.serving.DefaultModel;
import onebit.os.api.ModelFile;
import onebit.os.api.ModelRequest;
import onebit.os.api.ModelStatus;
import onebit.os.api.NewModel;
import onebit.os.base.Json;
import onebit.os.base.Sha256;
import onebit.os.gguf.GgufHeader;
import onebit.os.gguf.GgufWriter;
import onebit.os.model.EngineOptions;
import onebit.os.model.LoadableArchitectures;
import onebit.os.profile.EngineProfile;
import onebit.os.testing.FileServer;

/** Small models for a test box, and what an operator does with them. */
public record BoxModels(TestBox box) {
    public static final String STATE = "/var/lib/1bit/";

    /** Gives the box 16 GiB of memory and an engine that loads "llama", which adding a model needs. */
    public BoxModels equip() throws IOException {
        new FakeHardware(box).memory(16L << 30);
        box.write(
                LoadableArchitectures.PATH,
                Json.pretty(Map.of(
                        "gguf_architectures",
                        Map.of("stock", List.of("llama")),
                        "sources",
                        Map.of(LoadableArchitectures.sourceKey("stock"), "of the tests"))));
        var launch = new EngineProfile.Launch(Map.of(), List.of("llama-server"));
        box.write(
                EngineProfile.PATH,
                Json.pretty(new EngineProfile(
                        EngineProfile.FORMAT,
                        "Vulkan",
                        "Vulkan0",
                        "/usr/bin",
                        "CACHE",
                        launch,
                        launch,
                        new EngineProfile.Options("-m", "--alias", "--host", "--port", "--ctx-size", Map.of()),
                        List.of("/health"),
                        new EngineProfile.Memory(true, 256, 0, EngineProfile.Reserve.NONE, 0),
                        List.of(),
                        EngineProfile.Models.PLAIN)));
        return this;
    }

    /** A few hundred bytes that differ for each name. Its context is 2,048, and takes 128 KiB for each token. */
    public static byte[] gguf(String name) {
        return new GgufWriter()
                .put("general.architecture", "llama")
                .put("llama.context_length", 2048)
                .put("llama.block_count", 32)
                .put("llama.embedding_length", 1024)
                .put("llama.attention.head_count", 8)
                .put("general.name", name)
                .vector("weights", new float[64])
                .toBytes();
    }

    /** Writes a repository as the hub serves it, with a {@link #gguf} of each name. */
    public static void publishOnHub(Path hub, String repository, String... names) throws IOException {
        var commit = "c".repeat(40);
        var tree = new ArrayList<Object>();
        for (var name : names) {
            var gguf = gguf(name);
            var file = hub.resolve("%s/resolve/%s/%s.gguf".formatted(repository, commit, name));
            Files.createDirectories(file.getParent());
            Files.write(file, gguf);
            tree.add(Map.of(
                    "type",
                    "file",
                    "path",
                    name + ".gguf",
                    "size",
                    gguf.length,
                    "lfs",
                    Map.of("oid", Sha256.of(gguf).hex())));
        }
        var api = Files.createDirectories(hub.resolve("api/models/" + repository + "/tree"));
        Files.writeString(api.resolveSibling(FileServer.INDEX), Json.pretty(Map.of("sha", commit)));
        Files.writeString(api.resolve(commit), Json.pretty(tree));
    }

    /** One whose single file is uploaded. */
    public static NewModel local(String name, byte[] gguf) throws IOException {
        var file = new ModelFile(
                name + ".gguf", gguf.length, Optional.of(Sha256.of(gguf).hex()), Optional.empty());
        return new NewModel(
                name,
                "/models/" + file.name(),
                List.of(file),
                GgufHeader.read(new ByteArrayInputStream(gguf)),
                Map.of());
    }

    /** As `model add NAME.gguf` does it. */
    public BoxModels add(String name, boolean serve) throws IOException {
        return add(name, EngineOptions.DEFAULT, serve);
    }

    public BoxModels add(String name, EngineOptions options, boolean serve) throws IOException {
        var gguf = gguf(name);
        var model = local(name, gguf);
        int present =
                box.call(new ModelRequest.Prepare(model, options)).getFirst().intValue();
        box.call(
                new ModelRequest.UploadFile(name, model.files().getFirst(), present, gguf.length - present),
                Arrays.copyOfRange(gguf, present, gguf.length));
        box.call(new ModelRequest.AddFiles(model, options, serve));
        return this;
    }

    /** As `flash` or a version with no agent leaves it. The box may be off. */
    public BoxModels plant(String name, boolean inUse) throws IOException {
        box.write(STATE + "models/" + name + "/options", "--ctx-size\n2048\n");
        Files.write(file(name), gguf(name));
        if (inUse) {
            Files.deleteIfExists(box.path(STATE + "model"));
            Files.createSymbolicLink(box.path(STATE + "model"), Path.of("models", name));
        }
        return this;
    }

    public Path file(String name) {
        return box.path(STATE + "models/" + name + "/" + name + ".gguf");
    }

    /** Such as "a in use" and "b stored". */
    public List<String> list() {
        return box.call(new ModelRequest.ListModels()).stream()
                .map(model -> model.name() + " " + model.state())
                .toList();
    }

    /**
     * What must hold whenever no job runs: the status, the engines and the next boot agree, each stored model is whole,
     * and nothing is there that an older version would act on. Returns the model in use.
     */
    public String requireSound() throws IOException {
        var status = box.agent.models.status();
        assertThat(status.downloads()).isEmpty();
        if (!ModelFlag.UNLOADED.isOn(box.path("/"), status.model())) {
            assertThat(box.engines.ready()).contains(status.model());
        }
        assertThat(status.memory().orElseThrow().loaded())
                .extracting(ModelStatus.Loaded::name)
                .isEqualTo(box.engines.ready());
        assertThat(DefaultModel.inUse(box.path("/"))).isEqualTo(status.model());
        assertThat(DurableFiles.list(box.path("/run/1bit/changing"))).isEmpty();
        assertThat(DurableFiles.list(box.path("/run/1bit-agent/closed"))).isEmpty();
        for (var model : box.agent.models.list()) {
            if (!model.state().equals(ModelRequest.Stored.INCOMPLETE)) {
                assertThat(file(model.name())).hasBinaryContent(gguf(model.name()));
                assertThat(DurableFiles.list(file(model.name()).getParent()))
                        .extracting(DurableFiles::nameOf)
                        .contains("options")
                        .isSubsetOf(
                                "options",
                                "setup",
                                "origin.json",
                                "pinned",
                                "aliases",
                                "error",
                                model.name() + ".gguf");
            }
            if (model.name().equals(status.model())) {
                assertThat(model.state()).isEqualTo(ModelRequest.Stored.IN_USE);
            }
            if (box.engines.ready().contains(model.name())) {
                assertThat(box.engines.optionsOf(model.name())).isEqualTo(model.options());
            }
        }
        return status.model();
    }

    /** The box's files that hold a text. */
    public List<Path> filesWith(String secret) throws IOException {
        var found = new ArrayList<Path>();
        try (var files = Files.walk(box.path("/"))) {
            for (var file : files.filter(Files::isRegularFile).toList()) {
                if (DurableFiles.read(file).orElseThrow().contains(secret)) {
                    found.add(file);
                }
            }
        }
        return found;
    }
}
