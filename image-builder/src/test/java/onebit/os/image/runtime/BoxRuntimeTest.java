package onebit.os.image.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.spi.ToolProvider;
import onebit.os.base.Places;
import onebit.os.definition.EngineKind;
import onebit.os.testing.Shared;
import onebit.os.tree.Content;
import onebit.os.tree.HostFolder;
import onebit.os.tree.Tree;
import org.apache.commons.io.file.PathUtils;
import org.apache.commons.io.function.Uncheck;
import org.jspecify.annotations.NullMarked;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class BoxRuntimeTest {
    private static final Path MAVEN_OUTPUT = Places.home().resolve(BoxProgram.FOLDER);

    private static BoxRuntime runtime;

    @BeforeAll
    static void readLock() throws IOException {
        runtime = BoxRuntime.of(Shared.PROJECT.lock(), Shared.PROJECT.imagePackages(EngineKind.STOCK), Shared.STORE);
    }

    private static JvmSandbox sandboxWith(Tree files) throws IOException {
        var sandbox = JvmSandbox.of(runtime.libraries(), Shared.PACKAGES, Shared.STORE);
        sandbox.add(files);
        return sandbox;
    }

    /** Debian's JDK from the lock, against the one that ran Maven. */
    @Test
    void anotherJdkCompilesTheSameClasses() throws Exception {
        var sandbox = sandboxWith(
                Shared.PACKAGES.unpack(runtime.jre()).await().files().filter(path -> !path.contains("/classes_")));
        var work = sandbox.work();
        for (var module : List.of("common", "box-agent")) {
            PathUtils.copyDirectory(Places.home().resolve(module + "/src/main/java"), work.resolve(module));
        }
        Files.copy(Places.home().resolve("box-agent/ecj.properties"), work.resolve("ecj.properties"));
        var compiler = org.eclipse.jdt.internal.compiler.batch.Main.class;
        var jars = Files.createDirectory(work.resolve("jars"));
        runtime.program().libraries().forEach(library -> copy(MAVEN_OUTPUT.resolve(library.fileName()), jars));
        for (var type : List.of(compiler, NullMarked.class, me.tongfei.progressbar.ProgressBar.class)) {
            copy(
                    Path.of(type.getProtectionDomain()
                            .getCodeSource()
                            .getLocation()
                            .toURI()),
                    jars);
        }

        sandbox.java(
                LinkedRuntime.DEBIAN_HOME,
                "-XX:TieredStopAtLevel=1 -cp /work/jars/* " + compiler.getName()
                        + " -25 -encoding UTF-8 -proc:none -properties /work/ecj.properties -nowarn -d /work/classes"
                        + " /work/common /work/box-agent");

        var shipped = new TreeMap<String, Content>();
        try (var jar = FileSystems.newFileSystem(
                MAVEN_OUTPUT.resolve(BoxProgram.JAR), Map.of("enablePosixFileAttributes", true))) {
            shipped.putAll(HostFolder.read(jar.getPath("/"), file -> Content.of(Files.readAllBytes(file)))
                    .files());
        }
        shipped.keySet().removeIf(path -> !path.endsWith(".class"));
        assertThat(shipped).containsKey("/onebit/os/agent/app/Main.class");
        assertThat(HostFolder.read(work.resolve("classes")).files()).containsExactlyInAnyOrderEntriesOf(shipped);
    }

    private static void copy(Path file, Path folder) {
        Uncheck.run(() -> Files.copy(file, folder.resolve(file.getFileName())));
    }

    @Test
    void theRuntimeHasEveryModuleThatOurCodeNames() {
        var said = new StringWriter();
        var out = new PrintWriter(said);
        int status = ToolProvider.findFirst("jdeps")
                .orElseThrow()
                .run(
                        out,
                        out,
                        "--list-deps",
                        "--ignore-missing-deps",
                        MAVEN_OUTPUT.resolve(BoxProgram.JAR).toString());

        assertThat(status).isZero();
        assertThat(said.toString().lines().map(String::strip))
                .contains("java.base")
                .isSubsetOf(LinkedRuntime.MODULES);
    }

    @Test
    void theProgramStartsFromTheClassArchiveAndHasNoneOfTheBuildersLibraries() throws IOException {
        var files = runtime.rootFiles(Shared.STORE, Shared.PACKAGES);
        var sandbox = sandboxWith(files);
        var jar = BoxRuntime.HOME + "/" + BoxProgram.JAR;
        Files.setLastModifiedTime(sandbox.root().resolve(jar.substring(1)), FileTime.from(runtime.date()));

        assertThatThrownBy(() -> sandbox.java(
                        BoxRuntime.HOME,
                        "-XX:+UseSerialGC -Xmx256m -Xlog:class+load:file=/work/loaded -cp %s onebit.os.agent.app.Main absent"
                                .formatted(jar)))
                .hasMessageContaining("has no part 'absent'");
        assertThat(Files.readAllLines(sandbox.work().resolve("loaded")))
                .filteredOn(line -> line.contains(" onebit.os."))
                .isNotEmpty()
                .allMatch(line -> line.endsWith("source: shared objects file"));
        assertThat(Library.inImage(files))
                .extracting(Library::artifact)
                .contains("jackson-databind")
                .noneMatch(name -> name.matches(".*(jgit|freemarker|jline|picocli).*"));
    }
}
