package onebit.os.dist;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import onebit.os.base.AtomicFile;
import onebit.os.base.Io;
import onebit.os.base.OutputFolder;
import onebit.os.base.Places;
import onebit.os.base.Progress;
import onebit.os.base.Task;
import onebit.os.cli.Main;
import onebit.os.debian.Deb;
import onebit.os.format.Compression;
import onebit.os.format.Tar;
import onebit.os.image.Project;
import onebit.os.image.runtime.BoxProgram;
import onebit.os.store.Store;
import onebit.os.tree.Content;
import onebit.os.tree.Globs;
import onebit.os.tree.HostFolder;
import onebit.os.tree.Tree;
import onebit.os.tree.TreePath;

/** Packs the built program with its own Java runtime. make-packages runs this. */
public final class Packager {
    private static final String NAME = "1bit-os";
    private static final String INSTALLED = "/usr/lib/" + NAME;

    /** What the program reads from its home, and its manual. */
    private static final Globs SHIPPED = Globs.of(
            "/",
            "/{1bit-os,1bit-os.toml,README.md}",
            "/{board,docs,native,overlays,registry,systemd,third_party}{,/**}",
            "/.github{,/workflows,/workflows/boot-test.yml}",
            "/scripts{,/compiler.json,/java-options}");

    private final String version = Main.version();
    private final Instant date = Project.read(Project.builtInFile()).lock().date();
    private final Path work;

    private Packager(Path work) {
        this.work = work;
    }

    /** The arguments are the program's jar, and the folder for the packages. */
    public static void main(String[] arguments) throws IOException {
        var output = Path.of(arguments[1]);
        OutputFolder.requireWritable(output);
        try (var store = Store.open(Places.cache())) {
            new Packager(store.scratchFolder()).pack(Path.of(arguments[0]), BoxProgram.read(store), output);
        }
    }

    private void pack(Path jar, BoxProgram box, Path output) throws IOException {
        var libraries = jar.resolveSibling("lib");
        var home = HostFolder.read(Places.home(), Content::of, path -> !SHIPPED.matches(path))
                .edit()
                .file("/program/1bit-os.jar", Content.of(jar))
                .overlay(HostFolder.read(libraries).moved(TreePath.ROOT, "/program/lib"))
                .overlay(box.mavenOutput().moved(TreePath.ROOT, "/" + BoxProgram.FOLDER))
                .overlay(JavaRuntime.link(jar, Io.list(libraries), work.resolve("runtime"))
                        .moved(TreePath.ROOT, "/runtime"))
                .build();
        var commands = Main.commandLine();
        var share = ManPages.of(commands, version)
                .edit()
                .file("/bash-completion/completions/" + NAME, picocli.AutoComplete.bash(NAME, commands))
                .build();
        var files = List.of(
                Task.start(() -> writeTarball(home, share, output)), Task.start(() -> writeDeb(home, share, output)));
        Task.awaitAll(files).forEach(file -> Progress.step("Wrote " + file));
    }

    private Path writeTarball(Tree home, Tree share, Path output) throws IOException {
        var top = "/" + NAME + "-" + version;
        var files = home.moved(TreePath.ROOT, top)
                .edit()
                .symlink(top + "/bin/" + NAME, "../" + NAME)
                .overlay(share.moved(TreePath.ROOT, top + "/share"));
        var tarball = output.resolve("%s-%s-linux-x86_64.tar.gz".formatted(NAME, version));
        AtomicFile.write(tarball, file -> {
            try (var out = Compression.newGzip(file)) {
                Tar.writeTarball(files.build(), date, out);
            }
        });
        return tarball;
    }

    private Path writeDeb(Tree home, Tree share, Path output) throws IOException {
        var files = home.moved(TreePath.ROOT, INSTALLED)
                .edit()
                .symlink("/usr/bin/" + NAME, "../lib/%1$s/%1$s".formatted(NAME))
                .symlink("/usr/share/doc/" + NAME + "/manual", "../../../lib/" + NAME + "/docs")
                .overlay(share.moved(TreePath.ROOT, "/usr/share"))
                .build();
        long kibibytes =
                files.files().values().stream().mapToLong(Content::size).sum() / 1024;
        var control = Tree.builder()
                .file("/control", Io.resource(Packager.class, "control").formatted(version, kibibytes))
                .program("/postinst", Content.of(Io.resource(Packager.class, "postinst")))
                .program("/prerm", Content.of(Io.resource(Packager.class, "prerm")));
        var contents = new Deb(control.build(), new Tar.Archive(files, Map.of()));
        var deb = output.resolve("%s_%s_amd64.deb".formatted(NAME, version));
        AtomicFile.write(deb, file -> contents.writeGzipped(file, date, work));
        return deb;
    }
}
