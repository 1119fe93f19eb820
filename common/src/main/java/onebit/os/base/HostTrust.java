package onebit.os.base;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;
import org.apache.commons.io.input.BOMInputStream;

/** The certificate authorities that this host trusts. A Java runtime's own list lacks those that a company adds. */
public final class HostTrust {
    /** Of Debian, Ubuntu and Arch; Fedora, in its new and old places; openSUSE; and Alpine. */
    private static final List<String> SYSTEM_BUNDLES = List.of(
            "/etc/ssl/certs/ca-certificates.crt",
            "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
            "/etc/pki/tls/certs/ca-bundle.crt",
            "/etc/ssl/ca-bundle.pem",
            "/etc/ssl/cert.pem");

    private HostTrust() {}

    /** The PEM files: SSL_CERT_FILE and the system's bundle, as far as they exist. */
    public static List<Path> bundles() {
        var named = Optional.ofNullable(System.getenv("SSL_CERT_FILE")).filter(file -> !file.isBlank());
        var system =
                SYSTEM_BUNDLES.stream().map(Path::of).filter(Files::isReadable).limit(1);
        return Stream.concat(named.map(Path::of).stream(), system).distinct().toList();
    }

    /** A host with no bundle at all, such as a small container, gets the runtime's list. */
    static X509TrustManager manager() throws GeneralSecurityException, IOException {
        var store = KeyStore.getInstance(KeyStore.getDefaultType());
        store.load(null, null);
        for (var bundle : bundles()) {
            for (var certificate : read(bundle)) {
                store.setCertificateEntry(String.valueOf(store.size()), certificate);
            }
        }
        var factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        factory.init(store.size() == 0 ? null : store);
        return (X509TrustManager) factory.getTrustManagers()[0];
    }

    private static Collection<? extends Certificate> read(Path bundle) {
        try (var in = BOMInputStream.builder().setFile(bundle.toFile()).get()) {
            return CertificateFactory.getInstance("X.509").generateCertificates(in);
        } catch (IOException | CertificateException e) {
            throw new BadInput(
                    "cannot read certificates from %s: %s".formatted(bundle, e.getMessage()),
                    "SSL_CERT_FILE and the system's bundle must be readable PEM files, in ASCII or UTF-8",
                    e);
        }
    }
}
