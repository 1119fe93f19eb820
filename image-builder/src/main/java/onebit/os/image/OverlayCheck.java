package onebit.os.image;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Path;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.util.List;
import java.util.regex.Pattern;
import onebit.os.base.BadInput;
import onebit.os.base.Progress;
import onebit.os.base.TextFile;
import onebit.os.model.SuggestedModel;
import onebit.os.profile.OwnCheck;
import onebit.os.tree.Content;
import onebit.os.tree.TreePath;

/**
 * Finds, in the user's overlays, the mistakes that would otherwise show only as a box that does not start something.
 * It needs no package, so it runs before the slow work.
 */
final class OverlayCheck {
    private static final int MAX_FIRST_LINE = 256;
    private static final String CERTIFICATES = "/usr/local/share/ca-certificates/";
    private static final Pattern FOR_THE_GATEWAY =
            Pattern.compile("(/etc|/usr/lib|/lib)/systemd/system/1bit-serve\\.service(\\.d/[^/]+\\.conf)?");

    private OverlayCheck() {}

    static void requireValid(List<OverlayFile> files) throws IOException {
        for (var file : files) {
            requireRunnableIfScript(file);
            if (FOR_THE_GATEWAY.matcher(file.path()).matches()) {
                requireMeantForTheGateway(file);
            } else if (file.path().equals(SuggestedModel.PATH)) {
                // Parse the list now, or an error would show only on the box, as a page with no model to offer.
                var named = Path.of(file.onHost());
                SuggestedModel.parse(
                        named, TextFile.decode(named, file.content().bytes()));
            } else if (file.path().startsWith(CERTIFICATES)) {
                requireValidCertificate(file);
            } else if (file.path().startsWith(OwnCheck.FOLDER + "/")) {
                requireRunnableCheck(file);
            }
        }
    }

    private static void requireRunnableIfScript(OverlayFile file) throws IOException {
        var start = new String(file.start(MAX_FIRST_LINE), ISO_8859_1);
        if (start.matches("(?s)(\u00ef\u00bb\u00bf#!/|#!/?[^\n]*\r\n).*")) {
            throw new BadInput(
                    "the script %s has %s, so the box could not run it"
                            .formatted(
                                    file.onHost(), start.startsWith("#") ? "Windows line ends" : "a byte order mark"),
                    "save it as UTF-8 without a byte order mark, with LF line ends");
        }
    }

    /** 1bit-serve.service is the gateway, so settings that were meant for the engine would silently miss it. */
    private static void requireMeantForTheGateway(OverlayFile file) throws IOException {
        if (!TreePath.name(file.path()).contains("gateway")
                && file.content().text().contains("[Service]")) {
            throw new BadInput(
                    file.onHost() + " no longer reaches the engine, which runs as 1bit-serve@NAME.service",
                    "move its settings to a drop-in in 1bit-serve@.service.d; if they are for the gateway, use a drop-in with \"gateway\" in its name");
        }
    }

    /** update-ca-certificates takes only NAME.crt, and adds it to the bundle whatever it holds. */
    private static void requireValidCertificate(OverlayFile file) throws IOException {
        if (!file.path().endsWith(".crt")) {
            if (file.path().matches("(?i).*\\.(pem|cer|der|crt)")) {
                Progress.step("warning: %s is not trusted; its name must end in .crt".formatted(file.onHost()));
            }
        } else if (!isPemCertificate(file.content())) {
            throw new BadInput(
                    file.onHost() + " is not a PEM certificate, or starts with a byte order mark",
                    "save it as plain text; `openssl x509 -inform der -in FILE` converts a binary one");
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

    /** Refuses a check that the box would skip, since that would look like a check with nothing to report. */
    private static void requireRunnableCheck(OverlayFile file) throws IOException {
        var start = file.start(OwnCheck.HEADER_BYTES);
        if (file.meta().executable()) {
            OwnCheck.of(file.onHost(), start);
        } else if (new String(start, ISO_8859_1).startsWith("#!")) {
            throw new BadInput("the check %s is not executable".formatted(file.onHost()), "run `chmod +x` on it");
        }
    }
}
