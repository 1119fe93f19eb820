package onebit.os.base;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class DirectIoTest {
    @Test
    void aRefusalHasTheSystemsReason() {
        var device = Path.of("/dev/null");
        assertThatThrownBy(() -> DirectIo.open(device)).hasMessageContaining("Invalid argument");
        assertThat(DirectIo.openIfAble(device)).isEmpty();
    }
}
