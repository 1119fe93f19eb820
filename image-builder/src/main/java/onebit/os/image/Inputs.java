package onebit.os.image;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import onebit.os.base.Places;
import onebit.os.board.Board;
import onebit.os.channel.Manifest;
import onebit.os.debian.Installer;
import onebit.os.debian.Packages;
import onebit.os.debian.Tools;
import onebit.os.definition.Definition;
import onebit.os.definition.EngineKind;
import onebit.os.engine.Engine;
import onebit.os.engine.PreparedEngine;
import onebit.os.format.erofs.CompressionLevel;
import onebit.os.image.runtime.BoxRuntime;
import onebit.os.keys.SigningKeys;
import onebit.os.pins.LockedPackage;
import onebit.os.profile.BoxProfile;
import onebit.os.store.CacheKey;
import onebit.os.store.Store;
import onebit.os.tree.Content;
import onebit.os.tree.Tree;
import onebit.os.tree.TreePath;
import org.apache.commons.io.function.IOSupplier;

/** All that a build depends on, read and checked. The same inputs give the same image. */
record Inputs(
        Definition definition,
        ImageIdentity identity,
        List<LockedPackage> packages,
        List<LockedPackage> tools,
        Dkms dkms,
        BoxRuntime runtime,
        PreparedEngine engine,
        List<Overlay> overlays,
        Units units,
        Content init) {
    private static final Pattern SYSUSERS = Pattern.compile("(/etc|/usr/lib|/lib)/sysusers\\.d/[^/]+\\.conf");

    /** The engine comes last, since making it can take an hour. */
    static Inputs read(Project project, EngineKind kind, IOSupplier<PreparedEngine> engine, String version, Store store)
            throws IOException {
        var definition = project.definition();
        var overlays = Overlay.readAll(definition, store);
        return new Inputs(
                definition,
                new ImageIdentity(
                        definition.image().name(), version, kind, project.lock().date()),
                project.imagePackages(kind),
                project.lock().set(Tools.BUILD.setName()),
                Dkms.of(project, project.imagePackages(kind)),
                BoxRuntime.of(project.lock(), project.imagePackages(kind), store),
                engine.get(),
                overlays,
                Units.builtIn(),
                Content.of(Places.home().resolve("native/init")));
    }

    CacheKey key(Path output, SigningKeys keys, CompressionLevel compression) throws IOException {
        return CacheKey.of(
                "outputs",
                Inputs.class,
                output.toAbsolutePath(),
                keys.publicParts(),
                compression,
                Board.BUILT_IN,
                definition,
                identity,
                Packages.hashes(packages),
                Packages.hashes(tools),
                dkms,
                runtime,
                engine.files(),
                engine.profile(),
                engine.architectures(),
                engine.pins(),
                engine.origin().overridden(),
                overlays,
                units,
                init);
    }

    /** The overlays with their templates filled in, in the order in which they are laid. */
    RenderedOverlays renderOverlays() throws IOException {
        var templates = new Templates(definition, identity);
        var trees = new ArrayList<Tree>();
        for (var overlay : overlays) {
            trees.add(templates.render(overlay));
        }
        return RenderedOverlays.of(trees, builtInOverlays());
    }

    List<OverlayFile> ownFiles(RenderedOverlays rendered) {
        return OverlayFile.allIn(overlays.subList(builtInOverlays(), overlays.size()), rendered.own());
    }

    Installer.Plan installPlan(RenderedOverlays rendered) {
        var own = sysusersIn(rendered.own());
        var builtIn = sysusersIn(rendered.builtIn());
        builtIn.keySet().removeAll(own.keySet());
        var baseNames = Stream.of(
                        BasePackageSet.SET.packages().stream(),
                        Engine.of(identity.engine()).packages().stream(),
                        packages.stream()
                                .map(LockedPackage::name)
                                .filter(name -> name.matches("linux-(base|binary|image|modules)-.*")))
                .flatMap(names -> names)
                .toList();
        return new Installer.Plan(
                packages,
                baseNames,
                BasePackageSet.SET.trim(definition),
                builtIn,
                own,
                BasePackageSet.SET.ids(definition));
    }

    private int builtInOverlays() {
        return overlays.size() - definition.image().overlays().size();
    }

    private static SortedMap<String, Content> sysusersIn(List<Tree> overlays) {
        var sysusers = new TreeMap<String, Content>();
        overlays.forEach(tree -> tree.files().forEach((path, content) -> {
            if (SYSUSERS.matcher(path).matches()) {
                sysusers.put(TreePath.name(path), content);
            }
        }));
        return sysusers;
    }

    BoxProfile boxProfile() {
        return new BoxProfile(
                identity.name(),
                identity.version(),
                identity.engine().toString(),
                definition.updateUrl(),
                Board.BUILT_IN.profile());
    }

    /** The packages that the image is made from. Each name is there once, though the user may have added the runtime's package too. */
    List<LockedPackage> withRuntime() {
        var byName = new TreeMap<>(Map.of(runtime.jre().name(), runtime.jre()));
        dkms.modulePackages().forEach(locked -> byName.put(locked.name(), locked));
        packages.forEach(locked -> byName.put(locked.name(), locked));
        return List.copyOf(byName.values());
    }

    Manifest manifest(LinuxKernel kernel) {
        var debian = new Manifest.Pin("debian", definition.image().suite() + " " + identity.date());
        return new Manifest(
                Manifest.FORMAT,
                identity.name(),
                identity.version(),
                identity.engine().toString(),
                definition.image().suite(),
                identity.date().toString(),
                kernel.version(),
                engine.origin().overridden(),
                engine.origin().privateKernels(),
                Stream.concat(Stream.of(debian), engine.pins().stream()).toList(),
                withRuntime().stream()
                        .map(locked -> new Manifest.DebianPackage(
                                locked.name(), locked.version(), locked.sha256().hex()))
                        .toList());
    }
}
