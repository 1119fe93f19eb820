package onebit.os.testing;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import onebit.os.base.Places;
import onebit.os.definition.Definition;
import onebit.os.definition.DefinitionFile;
import onebit.os.definition.EngineKind;
import onebit.os.engine.Registry;
import onebit.os.image.BasePackageSet;
import onebit.os.image.Project;
import onebit.os.pins.Holds;
import onebit.os.pins.Lock;
import onebit.os.pins.LockFile;
import onebit.os.pins.PinName;
import onebit.os.pins.Pins;
import onebit.os.tree.HostFolder;

/** Local repositories laid out as the engine's are, from src/test/stack, and a project that pins them. */
public final class TestStack {
    public final TestRepository engine;
    public final TestRepository fork;
    public final TestRepository system;
    public final TestRepository kernels;
    public final TestRepository project;
    public final Cli cli;

    public TestStack(Path folder) throws IOException {
        fork = repository(folder, PinName.LLAMA_CPP);
        system = repository(folder, PinName.HRX_SYSTEM);
        kernels = repository(folder, PinName.GPU_KERNELS);
        engine = repository(folder, PinName.ENGINE);
        engine.link(PinName.LLAMA_CPP, fork.head())
                .link(PinName.HRX_SYSTEM, system.head())
                .write("config/gpu-kernels.config", "sha=%s\nsha=%s\n".formatted("0".repeat(40), kernels.head()))
                .commit("Pin the others");
        Project.start(folder.resolve("project"));
        // Whatever the checkout's own registry has for hrx is about other repositories.
        var stock = Registry.read(Places.home().resolve(Registry.FILE))
                .part(EngineKind.STOCK)
                .orElseThrow();
        project = new TestRepository(folder.resolve("project"))
                .write(
                        Registry.FILE,
                        Registry.EMPTY.with(EngineKind.STOCK, stock).text())
                .write(Holds.FILE, "");
        pinHeads();
        cli = new Cli(project.folder);
    }

    public void pinHeads() throws IOException {
        var text = new StringBuilder("# My pins.\n");
        for (var repository : List.of(engine, fork, system, kernels)) {
            text.append(
                    "[\"%1$s\"]\nurl = \"../%1$s\"\nbranch = \"main\"\n".formatted(repository.folder.getFileName()));
            text.append(repository == kernels ? "" : "commit = \"%s\" # gated\n".formatted(repository.head()));
        }
        project.write(Pins.FILE, text.toString()).commit("Pin");
    }

    /** Replaces the definition with one for the hrx engine that has these keys too. */
    public void engineKeys(String toml) throws IOException {
        project.write(Definition.FILE_NAME, "[engine]\nkind = \"hrx\"\n" + toml + "\n");
    }

    /** Asks for the private kernels, and for Debian's llama-server, which the stand-in engine starts. */
    public void lockWithLlamaServer() throws IOException {
        project.write(
                Definition.FILE_NAME,
                "[image]\npackages = [\"llama.cpp-tools\"]\n[engine]\nprivate-kernels = \"pinned\"\n");
        var lock = Shared.PROJECT.lock();
        var packages = lock.packages().stream()
                .map(one -> one.sets().contains("stock") && !one.sets().contains("hrx")
                        ? one.inSets(Stream.concat(Stream.of("hrx"), one.sets().stream())
                                .toList())
                        : one)
                .toList();
        project.write(
                        Definition.DEFAULT_LOCK,
                        LockFile.text(new Lock(BasePackageSet.SET.request(definition()), lock.date(), packages)))
                .commit("Lock");
    }

    public Definition definition() {
        return DefinitionFile.read(project.folder.resolve(Definition.FILE_NAME));
    }

    public String pinned(PinName name) {
        return Pins.read(definition()).commit(name);
    }

    /** A commit on the fork that can load one more architecture, and one fewer. */
    public String swapAnArchitecture() throws IOException {
        return fork.replace("src/llama-model.cpp", "case LLM_ARCH_OTTER:", "case LLM_ARCH_HERON:")
                .commit("Load heron, not otter");
    }

    private static TestRepository repository(Path folder, PinName name) throws IOException {
        var target = folder.resolve(name.toString());
        HostFolder.write(HostFolder.read(Places.home().resolve("image-builder/src/test/stack/" + name)), target);
        return new TestRepository(target);
    }
}
