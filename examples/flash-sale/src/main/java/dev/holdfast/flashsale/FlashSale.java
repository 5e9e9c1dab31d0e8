package dev.holdfast.flashsale;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.scheduling.annotation.EnableScheduling;

/** One instance of the service. */
@EnableScheduling
@SpringBootApplication(proxyBeanMethods = false)
public final class FlashSale {
    private FlashSale() {}

    public static void main(String[] arguments) {
        SpringApplication.run(FlashSale.class, arguments);
    }
}
