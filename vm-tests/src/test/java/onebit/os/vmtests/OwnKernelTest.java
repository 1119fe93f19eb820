package onebit.os.vmtests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import onebit.os.base.Sha256;
import onebit.os.debian.Packages;
import onebit.os.definition.Definition;
import onebit.os.definition.DefinitionFile;
import onebit.os.image.BasePackageSet;
import onebit.os.image.DiskImage;
import onebit.os.image.KernelConfig;
import onebit.os.image.report.ManifestAndSbom;
import onebit.os.pins.Lock;
import onebit.os.pins.LockFile;
import onebit.os.pins.LockedPackage;
import onebit.os.testing.Cli;
import onebit.os.testing.Shared;
import onebit.os.testing.TestDeb;
import onebit.os.toml.Located;
import onebit.os.tree.Globs;
import onebit.os.tree.Tree;
import onebit.os.tree.TreePath;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A Linux kernel of the user's own: Debian's, repacked as {@code make bindeb-pkg} lays one out. */
class OwnKernelTest {
    @TempDir
    Path work;

    private static Tree debiansKernel() throws IOException {
        var debs = Shared.PROJECT.lock().set("stock").stream()
                .filter(OwnKernelTest::isKernel)
                .toList();
        return Packages.merged(Shared.PACKAGES.unpackAll(debs));
    }

    private static boolean isKernel(LockedPackage locked) {
        return locked.name().matches("linux-(base|binary|modules)-\\d.*");
    }

    private Cli.Result build(UnaryOperator<String> changeConfig, String tables) throws IOException {
        var debian = debiansKernel();
        var modules = debian.below("/usr/lib/modules").firstKey();
        var release = TreePath.name(modules);
        var deb = new TestDeb("linux-image-own", "1");
        var unused = Globs.of(
                modules + "/{config,vmlinuz}",
                modules + "/kernel/{sound,drivers/net/wireless,drivers/net/ethernet}/**");
        deb.files
                .overlay(debian.filter(path -> !unused.matches(path)).moved(modules, "/lib/modules/" + release))
                .file(
                        "/boot/vmlinuz-" + release,
                        debian.find(modules + "/vmlinuz").orElseGet(() -> debian.require("/boot/vmlinuz-" + release)))
                .file(
                        "/boot/config-" + release,
                        changeConfig.apply(debian.require(modules + "/config").text()));
        var file = deb.writeTo(work);
        var name = file.getFileName().toString();

        var definition = DefinitionFile.read(Shared.write(
                work.resolve(Definition.FILE_NAME), "[image]\nkernel = [\"%s\"]\n%s".formatted(name, tables)));
        var request = BasePackageSet.SET.request(definition);
        assertThat(request.sets().get("stock")).contains(name).noneMatch(one -> one.contains("KERNEL"));
        var packages = new ArrayList<>(Shared.PROJECT.lock().packages());
        packages.removeIf(OwnKernelTest::isKernel);
        packages.add(new LockedPackage(
                "linux-image-own", "1", name, true, Files.size(file), Sha256.of(file), List.of("stock")));
        Shared.write(
                definition.lock(),
                LockFile.text(new Lock(request, Shared.PROJECT.lock().date(), packages)));
        return new Cli(work).run("build");
    }

    @Test
    void itReplacesDebiansAndMayLackDriversThatTheImageCanDoWithout() throws IOException {
        build(config -> config.replace("CONFIG_DRM_ACCEL=y", ""), "").succeeded();
        var image = work.resolve("out/1bit-os.raw");
        assertThat(DiskImage.readRoot(image).files().keySet())
                .anyMatch(path -> path.endsWith("/amdgpu.ko"))
                .noneMatch(path -> path.endsWith("/r8169.ko") || path.startsWith("/boot/vmlinuz"));
        assertThat(new Cli(work)
                        .run("diff", SharedImage.path().resolveSibling(ManifestAndSbom.MANIFEST_NAME), image)
                        .succeeded()
                        .out())
                .containsPattern("linux-image-own +\\(none\\) +-> 1")
                .contains("needs a test on hardware", "Files and sizes were not compared");
    }

    @Test
    void allThatItsConfigLacksIsNamedBeforeAnythingIsInstalled() throws IOException {
        var result = build(
                config -> config.replace("CONFIG_HSA_AMD=y", "# CONFIG_HSA_AMD is not set")
                        .replace("CONFIG_DM_VERITY=m", "")
                        .replace("CONFIG_DRM_ACCEL=y", ""),
                "[hardware]\nnpu = true\n");
        result.failed(
                2,
                "1bit-os.toml:2",
                "CONFIG_HSA_AMD is not set",
                "CONFIG_DM_VERITY is not set",
                "CONFIG_DRM_ACCEL is not set");
        assertThat(result.err()).doesNotContain("Installing");
    }

    @Test
    void oneThatIsTooOldForTheGpuIsRefused() {
        var old = Tree.builder().file("/boot/config-6.18.3-own", "").build();
        assertThatThrownBy(() -> KernelConfig.require(old, new Located("a.deb", "here"), false))
                .hasMessageContaining("6.18.4 or later");
    }
}
