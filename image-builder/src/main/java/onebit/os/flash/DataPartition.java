package onebit.os.flash;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import onebit.os.base.Failed;
import onebit.os.base.Io;
import onebit.os.base.Progress;
import onebit.os.base.Text;
import onebit.os.disk.Layout;
import onebit.os.format.Gpt;
import onebit.os.model.EngineOptions;
import onebit.os.model.Model;
import onebit.os.model.ModelKind;
import onebit.os.model.Planner;
import onebit.os.model.SetupFile;
import onebit.os.profile.EngineProfile;
import onebit.os.sandbox.Sandbox;
import onebit.os.sandbox.Toolbox;
import onebit.os.settings.ModelRole;
import onebit.os.tree.HostFolder;
import onebit.os.tree.Tree;
import org.apache.commons.io.IOUtils;

/** A data partition with models on it, made by the locked mke2fs, for a box that has no internet. */
record DataPartition(
        Toolbox tools,
        List<Model> models,
        Map<String, EngineOptions> options,
        Map<String, ModelRole> roles,
        EngineProfile engine,
        Path work) {
    private static final String MODELS = "/lib/1bit/models/";

    /** The room that the models need, with the file system's own share. */
    static long sizeFor(List<Model> models) {
        return Io.roundUp(models.stream().mapToLong(Model::size).sum() * 104 / 100, Layout.MIB);
    }

    void writeTo(FlashTarget target, Gpt.Partition partition) throws IOException {
        var tree = Tree.builder();
        var defaults = new EnumMap<ModelKind, String>(ModelKind.class);
        var disk = tools.sandbox().device(target.path().toAbsolutePath(), "/disk");
        var withFiles = disk.readOnly(work.resolve("data"), "/data");
        for (var model : models) {
            var plan = Planner.forUnknownBox(
                    model.contents(), options.getOrDefault(model.name(), EngineOptions.DEFAULT), engine);
            tree.file(MODELS + model.name() + "/options", plan.optionsText())
                    .file(
                            MODELS + model.name() + "/" + SetupFile.NAME,
                            plan.file().text())
                    .file(MODELS + model.name() + "/" + SetupFile.PROVISIONAL, "");
            var role = requireNonNull(roles.get(model.name()));
            if (defaults.isEmpty() || role.byDefault()) {
                defaults.put(plan.setup().kind(), model.name());
            }
            if (role.isPinned()) {
                tree.file(MODELS + model.name() + "/" + ModelRole.PINNED, "");
            }
            if (!role.aliases().isEmpty()) {
                tree.file(MODELS + model.name() + "/" + ModelRole.ALIASES, String.join("\n", role.aliases()) + "\n");
            }
            for (var part : model.parts()) {
                tree.file(MODELS + model.name() + "/" + part.name(), "");
                withFiles = withFiles.readOnly(part.file(), "/data" + MODELS + model.name() + "/" + part.name());
            }
        }
        defaults.forEach((kind, name) -> tree.symlink("/lib/1bit/" + kind.defaultLink(), "models/" + name));
        HostFolder.write(tree.build(), Files.createDirectory(work.resolve("data")));
        try (var folders = Files.walk(work.resolve("data"))) {
            for (var folder : folders.filter(path -> Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS))
                    .toList()) {
                // mke2fs copies the modes, which would otherwise depend on the user's umask.
                Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxr-xr-x"));
            }
        }
        Progress.step("Writing %s (%s)"
                .formatted(
                        Text.count(models.size(), "model"),
                        Text.size(models.stream().mapToLong(Model::size).sum())));
        // No discard: with an offset, mke2fs would discard blocks outside the partition.
        withFiles.run(
                "mke2fs",
                "-q",
                "-F",
                "-t",
                "ext4",
                "-b",
                "4096",
                "-m",
                "0",
                "-i",
                "262144",
                "-L",
                "data",
                "-d",
                "/data",
                "-E",
                "nodiscard,root_owner=0:0,offset=" + partition.offset(),
                "/disk",
                Long.toString(partition.size() / 4096));
        for (var model : models) {
            for (var part : model.parts()) {
                verify(disk, partition, MODELS + model.name() + "/" + part.name(), part, target);
            }
        }
    }

    private static void verify(Sandbox disk, Gpt.Partition partition, String path, Model.Part part, FlashTarget target)
            throws IOException {
        Progress.step("Verifying " + part.name());
        // -D reads past the page cache.
        var process = disk.start(
                List.of("debugfs", "-D", "-R", "cat " + path, "/disk?offset=" + partition.offset()),
                builder -> builder.redirectError(ProcessBuilder.Redirect.DISCARD));
        try (var found = process.getInputStream();
                var expected = Files.newInputStream(part.file())) {
            if (!IOUtils.contentEquals(found, expected)) {
                throw new Failed(
                        "%s returned different data than was written, in %s".formatted(target.path(), part.name()),
                        "the disk is faulty; use another");
            }
        } finally {
            process.destroy();
        }
    }
}
