package onebit.os.debian;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import onebit.os.crypto.Certificates;
import org.junit.jupiter.api.Test;

class JavaTrustStoreTest {
    private static byte[] store(String type, String password, byte[] certificate) throws Exception {
        var store = KeyStore.getInstance(type);
        store.load(null, null);
        for (var alias : List.of("debian:one.pem", "debian:főtanúsítvány.pem")) {
            store.setCertificateEntry(
                    alias,
                    CertificateFactory.getInstance("X.509").generateCertificate(new ByteArrayInputStream(certificate)));
        }
        var bytes = new ByteArrayOutputStream();
        store.store(bytes, password.toCharArray());
        return bytes.toByteArray();
    }

    @Test
    void javaReadsTheSameCertificatesWithNoDateAndOtherStoresStay() throws Exception {
        var certificate = Certificates.der(Certificates.selfSigned("lab").certificate());

        var undated = KeyStore.getInstance("JKS");
        undated.load(
                new ByteArrayInputStream(JavaTrustStore.withoutDates(store("JKS", "changeit", certificate))),
                "changeit".toCharArray());

        assertThat(Collections.list(undated.aliases())).hasSize(2).allSatisfy(alias -> {
            assertThat(undated.getCreationDate(alias).toInstant()).isEqualTo(Instant.EPOCH);
            assertThat(undated.getCertificate(alias).getEncoded()).isEqualTo(certificate);
        });
        for (var other :
                List.of(store("JKS", "another", certificate), store("PKCS12", "changeit", certificate), new byte[0])) {
            assertThat(JavaTrustStore.withoutDates(other)).isSameAs(other);
        }
    }
}
