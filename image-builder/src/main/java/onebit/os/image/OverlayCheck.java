package onebit.os.image;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Path;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import onebit.os.base.BadInput;
import onebit.os.base.Progress;
import onebit.os.base.Text;
import onebit.os.base.TextFile;
import onebit.os.debian.Accounts;
import onebit.os.debian.Packages;
import onebit.os.debian.Tools;
import onebit.os.model.SuggestedModel;
import onebit.os.profile.OwnCheck;
import onebit.os.store.Key;
import onebit.os.store.Store;
import onebit.os.tree.Content;
import onebit.os.tree.Globs;
import onebit.os.tree.HostFolder;
import onebit.os.tree.Node;
import onebit.os.tree.Tree;
import onebit.os.tree.TreePath;
import org.jspecify.annotations.Nullable;

/** Finds, in the user's overlays, the mistakes that would otherwise show only as a box that does not start something. */
record OverlayCheck(List<Overlay> overlays, List<Tree> rendered) {
    private static final int MAX_FIRST_LINE = 256;
    private static final String CERTIFICATES = "/usr/local/share/ca-certificates";
    private static final Pattern ACCOUNT =
            Pattern.compile("(?m)^[ \t]*(User|Group)[ \t]*=[ \t]*([A-Za-z_][\\w.-]*)\\s*$");
    private static final Pattern DYNAMIC_USER = Pattern.compile("(?im)^[ \t]*DynamicUser[ \t]*=[ \t]*(1|yes|true|on)");
    private static final Pattern FOR_THE_GATEWAY =
            Pattern.compile("(/etc|/usr/lib|/lib)/systemd/system/1bit-serve\\.service(\\.d/[^/]+\\.conf)?");
    private static final Globs READ_BY_SYSTEMD =
            Globs.of("/{etc,usr/lib}/systemd/{system,system.control}/**", "/etc/{passwd,group}", "/usr/lib/os-release");

    /** Needs no package, so it runs before the slow work. */
    void requireRunnableScripts() throws IOException {
        for (int index = 0; index < overlays.size(); index++) {
            for (var file : rendered.get(index).files().entrySet()) {
                try (var in = file.getValue().open()) {
                    var start = new String(in.readNBytes(MAX_FIRST_LINE), ISO_8859_1);
                    if (start.matches("(?s)(\u00ef\u00bb\u00bf#!/|#!/?[^\n]*\r\n).*")) {
                        throw new BadInput(
                                "the script %s%s has %s, so the box could not run it"
                                        .formatted(
                                                overlays.get(index).folder(),
                                                file.getKey(),
                                                start.startsWith("#") ? "Windows line ends" : "a byte order mark"),
                                "save it as UTF-8 without a byte order mark, with LF line ends");
                    }
                }
            }
        }
    }

    /** 1bit-serve.service is the gateway. What was meant for the engine would be lost on it without a word. */
    void requireEngineSettingsToReachIt() throws IOException {
        for (int index = 0; index < overlays.size(); index++) {
            for (var file : rendered.get(index).files().entrySet()) {
                if (FOR_THE_GATEWAY.matcher(file.getKey()).matches()
                        && !TreePath.name(file.getKey()).contains("gateway")
                        && file.getValue().text().contains("[Service]")) {
                    throw new BadInput(
                            "%s%s no longer reaches the engine, which runs as 1bit-serve@NAME.service"
                                    .formatted(overlays.get(index).folder(), file.getKey()),
                            "move its settings to a drop-in in 1bit-serve@.service.d; if they are for the gateway, use a drop-in with \"gateway\" in its name");
                }
            }
        }
    }

    /** The box would otherwise be the first to read the list, and its page would have no model to offer. */
    void requireValidSuggestions() throws IOException {
        for (int index = 0; index < overlays.size(); index++) {
            var list = rendered.get(index).find(SuggestedModel.PATH);
            if (list.isPresent()) {
                var file = Path.of(overlays.get(index).folder() + SuggestedModel.PATH);
                SuggestedModel.parse(
                        file, TextFile.decode(file, list.orElseThrow().bytes()));
            }
        }
    }

    /** update-ca-certificates takes only NAME.crt, and adds it to the bundle whatever it holds. */
    void requireValidCertificates() throws IOException {
        for (int index = 0; index < overlays.size(); index++) {
            for (var path : rendered.get(index).below(CERTIFICATES).keySet()) {
                var content = rendered.get(index).find(path).orElse(null);
                var file = overlays.get(index).folder() + path;
                if (content != null && path.matches("(?i).*\\.(pem|cer|der|crt)") && !path.endsWith(".crt")) {
                    Progress.step("warning: %s is not trusted; its name must end in .crt".formatted(file));
                } else if (content != null && path.endsWith(".crt") && !isPemCertificate(content)) {
                    throw new BadInput(
                            file + " is not a PEM certificate, or starts with a byte order mark",
                            "save it as plain text; `openssl x509 -inform der -in FILE` converts a binary one");
                }
            }
        }
    }

    private static boolean isPemCertificate(Content content) throws IOException {
        try (var in = content.open()) {
            return Pattern.compile("(?m)^-----BEGIN CERTIFICATE-----")
                            .matcher(new String(content.bytes(), ISO_8859_1))
                            .find()
                    && !CertificateFactory.getInstance("X.509")
                            .generateCertificates(in)
                            .isEmpty();
        } catch (CertificateException _) {
            return false;
        }
    }

    /** A check that is passed over would look like one that has nothing to report. */
    void requireRunnableChecks() throws IOException {
        for (int index = 0; index < overlays.size(); index++) {
            for (var entry : rendered.get(index).below(OwnCheck.FOLDER).entrySet()) {
                var file = overlays.get(index).folder() + entry.getKey();
                if (entry.getValue() instanceof Node.File program) {
                    try (var in = program.content().open()) {
                        var start = in.readNBytes(OwnCheck.HEADER_BYTES);
                        if (program.meta().executable()) {
                            OwnCheck.of(file, start);
                        } else if (new String(start, ISO_8859_1).startsWith("#!")) {
                            throw new BadInput(
                                    "the check %s is not executable".formatted(file), "run `chmod +x` on it");
                        }
                    }
                }
            }
        }
    }

    /** systemd finds out only when it starts the unit, and with Restart= it then tries for ever. */
    void requireKnownUsers(Tree root) throws IOException {
        for (int index = 0; index < overlays.size(); index++) {
            for (var file : rendered.get(index).files().entrySet()) {
                var unit = Units.nameIn(file.getKey());
                if (unit.isEmpty() || hasDynamicUser(root, unit.orElseThrow())) {
                    continue;
                }
                for (var line :
                        ACCOUNT.matcher(file.getValue().text()).results().toList()) {
                    var accounts = line.group(1).equals("User") ? Accounts.users(root) : Accounts.groups(root);
                    if (!accounts.ids().containsKey(line.group(2))) {
                        throw new BadInput(
                                "%s%s has %s, which the image does not have"
                                        .formatted(
                                                overlays.get(index).folder(),
                                                file.getKey(),
                                                line.group().strip()),
                                "make it with a file in an overlay's usr/lib/sysusers.d, or set DynamicUser=yes");
                    }
                }
            }
        }
    }

    private static boolean hasDynamicUser(Tree root, String unit) throws IOException {
        var names = List.of(unit, unit.replaceFirst("@.*\\.", "@."));
        for (var folder : List.of(Units.LOCAL, Units.VENDOR)) {
            for (var entry : root.below(folder).entrySet()) {
                if (entry.getValue() instanceof Node.File file
                        && Units.nameIn(entry.getKey()).filter(names::contains).isPresent()
                        && DYNAMIC_USER.matcher(file.content().text()).find()) {
                    return true;
                }
            }
        }
        return false;
    }

    /** Has the locked systemd-analyze read each unit that an overlay adds or changes. */
    void requireValidUnits(Tree root, Store store, Packages packages) throws IOException {
        var units = rendered.stream()
                .flatMap(tree -> tree.files().keySet().stream())
                .flatMap(path -> Units.nameIn(path).stream())
                .map(unit -> unit.replace("@.", "@instance."))
                .distinct()
                .toList();
        if (units.isEmpty()) {
            return;
        }
        // Of a program it only asks whether it is there.
        var skeleton = root.filter(path -> READ_BY_SYSTEMD.matches(path)
                        || isProgramOrLink(root.nodes().get(path)))
                .edit()
                .replaceAll((path, node) -> node instanceof Node.File && !READ_BY_SYSTEMD.matches(path)
                        ? new Node.File(node.meta(), Content.of(""))
                        : node)
                .build();
        store.blob(Key.of("units", OverlayCheck.class, skeleton, units), _ -> verify(units, skeleton, store, packages));
    }

    private static void verify(List<String> units, Tree skeleton, Store store, Packages packages) throws IOException {
        var folder = store.scratchFolder();
        HostFolder.write(skeleton, folder);
        var command = Stream.concat(
                Stream.of("systemd-analyze", "verify", "--root=/image", "--man=no", "--recursive-errors=no", "--"),
                units.stream());
        var result = packages.toolbox(Tools.UNITS)
                .sandbox()
                .readOnly(folder, "/image")
                .writable(store.scratchFolder(), "/run")
                .attempt(command.toList());
        if (result.status() != 0) {
            throw new BadInput(
                    "systemd rejects a unit in the overlays:"
                            + Text.tail(result.output().replace("/image/", "/"), 20),
                    "correct the unit, or add the package or file that it needs");
        }
    }

    private static boolean isProgramOrLink(@Nullable Node node) {
        return node instanceof Node.Symlink
                || (node instanceof Node.File && (node.meta().mode() & 0111) != 0);
    }
}
