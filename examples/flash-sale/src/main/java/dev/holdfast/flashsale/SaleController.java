package dev.holdfast.flashsale;

import dev.holdfast.LockException;
import dev.holdfast.spring.LockLostAfterCommitException;
import java.sql.SQLException;
import org.springframework.dao.EmptyResultDataAccessException;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** The service's two requests. */
@RestController
record SaleController(Pages pages, Shop shop) {

    @GetMapping(path = "/items/{item:[a-z-]{1,64}}", produces = "text/plain")
    String page(@PathVariable String item) throws InterruptedException {
        return pages.of(item);
    }

    @PostMapping("/items/{item:[a-z-]{1,64}}/orders/{buyer:[a-z0-9-]{1,64}}")
    ResponseEntity<String> buy(@PathVariable String item, @PathVariable String buyer) throws SQLException {
        Shop.Outcome outcome = shop.buy(item, buyer);
        HttpStatus status = outcome == Shop.Outcome.ORDERED ? HttpStatus.CREATED : HttpStatus.CONFLICT;
        return ResponseEntity.status(status).body(outcome.name());
    }

    @ExceptionHandler(EmptyResultDataAccessException.class)
    ResponseEntity<String> unknownItem() {
        return ResponseEntity.status(HttpStatus.NOT_FOUND).body("NO_SUCH_ITEM");
    }

    /** Busy, unavailable or lost. Buying again is safe even after a commit, since a buyer gets one order at most. */
    @ExceptionHandler({LockException.class, LockLostAfterCommitException.class})
    ResponseEntity<String> noLock() {
        return ResponseEntity.status(HttpStatus.SERVICE_UNAVAILABLE).body("TRY_AGAIN");
    }
}
