package onebit.os.vmtests;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The script that fills the data partition, with the image's own tools and real users. */
class SeedVarTest {
    private static final String SEED = "/usr/libexec/1bit-os/seed-var /tmp/image /data";
    private static ImageContainer box;

    @BeforeAll
    static void start() throws IOException {
        box = new ImageContainer();
        box.withCommand("sleep", "infinity").withTmpFs(Map.of("/data", "size=1m"));
        box.start();
    }

    @AfterAll
    static void stop() {
        box.close();
    }

    @BeforeEach
    void makeAnImageWithADatabase() throws IOException {
        box.shell("""
                rm -rf /tmp/image; find /data -mindepth 1 -delete
                mkdir -p /tmp/image/lib/db /tmp/image/lib/site; cd /tmp/image/lib
                echo first >db/table; echo hello >'site/ a \\n -b '; ln -s nowhere site/link
                chown -R onebit: db; chmod 0700 db""");
    }

    private static String files() throws IOException {
        return box.shell("cd /data/lib; find . ! -type d -printf '%P|%u|%s\\n' | sort");
    }

    @Test
    void whatAServiceDeletedStaysDeletedAndALaterImageAddsOnlyWhatIsSafe() throws IOException {
        box.shell(SEED);
        assertThat(files().lines()).containsExactly("db/table|onebit|6", "site/ a \\n -b |root|6", "site/link|root|7");
        assertThat(box.shell("stat -c '%U %a' /data/lib/db")).contains("onebit 700");

        box.shell("""
                rm /data/lib/site/*; echo changed >/data/lib/db/table
                cd /tmp/image/lib; mkdir db/v2; touch db/journal db/v2/table site/new; chown -R onebit: db
                """ + SEED);
        assertThat(files().lines()).containsExactly("db/table|onebit|8", "db/v2/table|onebit|0", "site/new|root|0");
    }

    @Test
    void aDataPartitionOfAnEarlierVersionKeepsItsFiles() throws IOException {
        box.shell("mkdir -p /data/lib/db; echo changed >/data/lib/db/table; " + SEED);
        assertThat(files()).contains("db/table|root|8", "site/link");
    }

    @Test
    void aCopyThatWasCutOffIsMadeAgain() throws IOException {
        // Its tar is killed after creating a file, and takes the script with it.
        box.shell("""
                mkdir -p /tmp/bin; printf '#!/bin/sh\\nmkdir -p lib/db; : >lib/db/table; kill -9 $PPID\\n' >/tmp/bin/tar
                chmod +x /tmp/bin/tar; ! PATH=/tmp/bin:$PATH %1$s; test -e /data/lib/db/table; sleep 0.2; %1$s""".formatted(SEED));
        assertThat(files()).contains("db/table|onebit|6");
    }

    @Test
    void aFullDiskLeavesNoHalfOfADatabase() throws IOException {
        box.shell("head -c 600000 /dev/zero | tee /data/filler >/tmp/image/lib/db/large; ! " + SEED);
        assertThat(box.shell("ls /data").lines()).containsExactly("filler");
        box.shell("rm /data/filler; " + SEED);
        assertThat(files()).contains("db/large|root|600000", "db/table|onebit|6");
    }
}
